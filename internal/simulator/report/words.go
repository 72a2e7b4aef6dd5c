package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/replay"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

var english = message.NewPrinter(language.English)

// Count writes a whole number with commas between the thousands.
func Count(n int) string { return english.Sprintf("%d", n) }

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// figure writes about three digits of a number.
func figure(n float64) string {
	switch {
	case n >= 99.95:
		return english.Sprintf("%.0f", n)
	case n >= 1:
		return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0")
	}
	return strconv.FormatFloat(math.Round(n*1000)/1000, 'f', -1, 64)
}

// Span writes seconds in the unit that a person would choose.
func Span(seconds float64) string {
	size, name := unitFor(seconds)
	return figure(seconds/size) + " " + name
}

// Waits writes the median, the 95th percentile and the longest of some tasks' waits.
func Waits(t replay.Tally) []string {
	if t.Placed == 0 {
		return []string{"-", "-", "-"}
	}
	return []string{Span(t.Wait.P50), Span(t.Wait.P95), Span(t.Wait.Max)}
}

func unitFor(seconds float64) (size float64, name string) {
	switch {
	case seconds >= 2*day:
		return day, "d"
	case seconds >= 2*hour:
		return hour, "h"
	case seconds >= 2*minute:
		return minute, "min"
	}
	return 1, "s"
}

func percent(part, whole float64) string {
	switch p := 100 * part / whole; {
	case part == 0:
		return "0%"
	case p < 1:
		return "<1%"
	case p > 99 && part < whole:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", p)
	}
}

// displayUnit returns how much of a resource is in the unit that suits an amount of it, and the unit's name.
func displayUnit(resource string, amount float64) (size float64, name string) {
	switch {
	case resource != resources.Mem && resource != resources.Disk:
		return 1, ""
	case amount >= 4<<20:
		return 1 << 20, " TiB"
	case amount >= 1<<10:
		return 1 << 10, " GiB"
	}
	return 1, " MiB"
}

// Amounts writes resources for a person.
func Amounts(s resources.Scalars) string {
	var parts []string
	for name, q := range s.All() {
		size, unit := displayUnit(name, q.Float())
		parts = append(parts, figure(q.Float()/size)+unit+" "+name)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

var reasonWords = map[string]string{
	"cluster_full":            "Cluster full",
	"fragmented":              "Room only in pieces",
	"quota_limit":             "Role at its limit",
	"kept_for_gpus":           "Kept for free GPUs",
	"user_limit":              "User at their limit",
	"max_waiting_tasks":       "Too many waiting tasks",
	"max_time_limit":          "Time limit above the maximum",
	"guarantee_headroom":      "Kept for a guarantee",
	"held_for_other_task":     "Held for another task",
	"reserved_for_other_role": "Reserved to another role",
	"behind_in_fair_order":    "Behind in the fair order",
	"gang":                    "No room for the whole gang",
	"too_large":               "Too large for any agent",
	"constraint":              "No agent meets its constraint",
	"inactive":                "Agents inactive",
	"masters_fill_cluster":    "Masters filled the cluster",
	"never_submitted":         "Its job never got that far",
}

// Reason words the code of a reason.
func Reason(code string) string { return cmp.Or(reasonWords[code], code) }

// ByWeight returns the keys of a map, the one with the largest value first.
func ByWeight(weights map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
}
