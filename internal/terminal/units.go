package terminal

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Span returns a length of time in its two largest units, such as 2h30m.
func Span(d time.Duration) string {
	d = max(d, 0).Round(time.Second)
	pair := func(large, small time.Duration, units string) string {
		text := fmt.Sprintf("%d%c", d/large, units[0])
		if rest := d % large / small; rest > 0 {
			text += fmt.Sprintf("%d%c", rest, units[1])
		}
		return text
	}
	switch {
	case d >= day:
		return pair(day, time.Hour, "dh")
	case d >= time.Hour:
		return pair(time.Hour, time.Minute, "hm")
	case d >= time.Minute:
		return pair(time.Minute, time.Second, "ms")
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

// Moment returns a time on the local clock, with its date unless that is today.
func Moment(t, now time.Time) string {
	t, now = t.Local(), now.Local()
	if t.Year() == now.Year() && t.YearDay() == now.YearDay() {
		return t.Format("15:04")
	}
	return t.Format("2006-01-02 15:04")
}

// Number returns an amount to the thousandth, as the server counts.
func Number(amount float64) string {
	return strconv.FormatFloat(math.Round(amount*1000)/1000, 'f', -1, 64)
}

// Size returns so many MiB in the unit that suits them. The units are those that the flags take, in steps of 1024.
func Size(mib float64) string {
	unit := "MB"
	for _, larger := range []string{"GB", "TB", "PB"} {
		if mib < 1024 {
			break
		}
		mib, unit = mib/1024, larger
	}
	return strings.TrimSuffix(strconv.FormatFloat(mib, 'f', 1, 64), ".0") + unit
}
