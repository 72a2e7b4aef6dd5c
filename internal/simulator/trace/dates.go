package trace

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The orders of a date's numbers, as [Options] names them.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

var (
	clockSyntax = regexp.MustCompile(`(?i)(?:T|,?\s+(?:at\s+)?)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?\s*(?:([+-]\d\d):?(\d\d)?(?: UTC)?)?`)
	anyOrder    = regexp.MustCompile(`^(\d\d?)(?:[/-]|\. ?)(\d\d?)(?:[/-]|\. ?)(\d{4}|\d\d?)\b`)
	weekday     = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+`)
	ordinal     = regexp.MustCompile(`(?i)(\d)(st|nd|rd|th)\b`)
	separators  = strings.NewReplacer("/", " ", "-", " ", ".", " ", ",", " ", "Sept ", "Sep ")

	dayLayouts   = []string{"2006 1 2", "2 1 2006", "2 1 06", "2 Jan 2006", "2 January 2006", "2 Jan 06", "Jan 2 2006", "January 2 2006", "2006 Jan 2"}
	wholeLayouts = []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "20060102T150405Z0700", "20060102T150405"}
)

// parseDate reads a date, with or without a time of day. Without a zone it is in UTC.
func (t *table) parseDate(text string, c column) (time.Time, error) {
	for _, layout := range wholeLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	day, clock, clockLayout := splitClock(strings.Join(strings.Fields(text), " "))
	day = ordinal.ReplaceAllString(weekday.ReplaceAllString(day, ""), "$1")
	if parts := anyOrder.FindStringSubmatch(day); parts != nil {
		order, err := t.dateOrder(c)
		if err != nil {
			return time.Time{}, fmt.Errorf("%.40q is ambiguous: %w; give --date-order dmy, mdy or ymd, or write dates as 2030-12-31", text, err)
		}
		positions := map[string]string{dayFirst: "$1 $2 $3", monthFirst: "$2 $1 $3", yearFirst: "$3 $2 $1"}
		day = anyOrder.ReplaceAllString(day, positions[order])
	}
	day = strings.Join(strings.Fields(separators.Replace(day)), " ")
	for _, layout := range dayLayouts {
		if moment, err := time.Parse(layout+clockLayout, day+clock); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is neither seconds nor a date and time such as 2030-12-31 23:59:00 +01:00", text)
}

// splitClock takes the time of day out of a date, and returns it in one spelling with the layout of that.
func splitClock(text string) (day, clock, layout string) {
	parts := clockSyntax.FindStringSubmatch(text)
	if parts == nil {
		return text, "", ""
	}
	clock, layout = " "+parts[1]+cmp.Or(parts[2], ":00"), " 15:04:05"
	if parts[3] != "" {
		clock, layout = clock+strings.ToUpper(parts[3])+"M", " 3:04:05PM"
	}
	return strings.Replace(text, parts[0], " ", 1), clock + cmp.Or(parts[4], "+00") + cmp.Or(parts[5], "00"), layout + "-0700"
}

// dateOrder tells from a column's days above 12 whether the day or the month comes first.
func (t *table) dateOrder(c column) (string, error) {
	if t.options.DateOrder != "" {
		return t.options.DateOrder, nil
	}
	var days, months, matters, yearIsLast bool
	// A fault in the file is reported when the rows are read.
	_ = t.scan(func(r *row) error {
		if parts := anyOrder.FindStringSubmatch(weekday.ReplaceAllString(r.text(c), "")); parts != nil {
			first, _ := strconv.Atoi(parts[1])
			second, _ := strconv.Atoi(parts[2])
			third, _ := strconv.Atoi(parts[3])
			days, months = days || first > 12, months || second > 12
			// Those who write dates with points put the day first.
			matters = matters || first != second && !strings.Contains(parts[0], ".")
			yearIsLast = yearIsLast || len(parts[1]) == 1 || second > 12 || third > 31
		}
		return nil
	})
	switch {
	case days && months:
		return "", errors.New("some dates in the column have the day first, and some the month")
	case months:
		t.options.DateOrder = monthFirst
	case days || !matters:
		t.options.DateOrder = dayFirst
	default:
		return "", errors.New("no date in the column shows whether the day or the month comes first")
	}
	if !yearIsLast {
		t.note("its dates are read as day, month and year; if the year comes first, give --date-order ymd")
	}
	return t.options.DateOrder, nil
}
