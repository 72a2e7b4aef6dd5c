package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/terminal"
)

func jsonFlag(cmd *cobra.Command, on *bool) { cmd.Flags().BoolVar(on, "json", false, "print JSON") }

func printJSON[Answer any](w io.Writer, answer Answer) error {
	text, err := json.Marshal(answer, jsontext.WithIndent("  "), json.Deterministic(true))
	if err == nil {
		_, err = io.WriteString(w, terminal.SafeJSON(string(text))+"\n")
	}
	return err
}

func (a *app) show(table *terminal.Table) error { return table.Print(terminal.ScreenOf(a.stdout)) }

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.say(plainly(warning))
	}
}

// facts is lines of a name and its value. One without a value is left out.
type facts []string

func (f *facts) add(name, value string) {
	if value != "" {
		*f = append(*f, fmt.Sprintf("%-14s%s", name+":", value))
	}
}

// byScarcity puts first the resource that people most often wait for.
func byScarcity(a, b string) int {
	rank := func(name string) uint { return uint(slices.Index([]string{"gpus", "cpus", "mem", "disk"}, name)) }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
}

func isSize(resource string) bool { return resource == "mem" || resource == "disk" }

func amount(resource string, number float64) string {
	if isSize(resource) && number > 0 {
		return terminal.Size(number)
	}
	return terminal.Number(number)
}

// amounts returns resources as flags take them, such as gpus=2,mem=16GB.
func amounts(resources api.Resources) string {
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(resources), byScarcity) {
		text := string(resources[name])
		if number := resources[name].Float(); number > 0 {
			text = amount(name, number)
		}
		parts = append(parts, name+"="+text)
	}
	return strings.Join(parts, ",")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func joinInts(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.Itoa(number)
	}
	return strings.Join(texts, ",")
}

func stateColour(state string) terminal.Colour {
	switch first, _, _ := strings.Cut(state, " "); first {
	case "running", "finished", "up":
		return terminal.Green
	case "waiting", "stopping", "draining", "drained", "maintenance", "clearing", "cancelled":
		return terminal.Yellow
	case "failed", "lost", "killed", "unreachable", "disabled", "faulty":
		return terminal.Red
	}
	return terminal.Plain
}
