package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// daysAndClock is Slurm's D-HH[:MM[:SS]], and "2 days, 3:04:05" as Python and SQL write it.
	daysAndClock = regexp.MustCompile(`(?i)^(\d+)(?:-| days?,? )([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?)?$`)
	hoursAndRest = regexp.MustCompile(`^()(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$`)
	minutesFirst = regexp.MustCompile(`^()()(\d+):([0-5]\d(?:[.,]\d+)?)$`)
)

// span reads a length of time: a number of some unit, [D-]HH:MM:SS, MM:SS, or one such as 1h30m.
func (r *row) span(c column, unit time.Duration) time.Duration {
	if r.filled(c) == "" {
		return 0
	}
	span, err := parseSpan(r.decimal(c), unit)
	r.check(c, err)
	return span
}

// limit reads a time limit, which is zero if there is none.
func (r *row) limit(c column, unit time.Duration) time.Duration {
	switch fold(r.text(c)) {
	case "", "unlimited", "infinite", "partitionlimit", "invalid", "none":
		return 0
	}
	return r.span(c, unit)
}

func parseSpan(text string, unit time.Duration) (time.Duration, error) {
	if n, err := parseNumber(text); err == nil {
		return spanOf(n, unit)
	}
	for _, syntax := range []*regexp.Regexp{hoursAndRest, daysAndClock, minutesFirst} {
		if parts := syntax.FindStringSubmatch(text); parts != nil {
			return sumClock(parts[1:])
		}
	}
	if span, err := time.ParseDuration(text); err == nil {
		return spanOf(span.Seconds(), time.Second)
	}
	return 0, fmt.Errorf("%.40q is not a number or a length of time such as 02:30:00 or 1-02:30:00", text)
}

// sumClock adds up days, hours, minutes and seconds, any of which may be empty.
func sumClock(parts []string) (time.Duration, error) {
	total := 0.0
	for i, seconds := range []float64{24 * 3600, 3600, 60, 1} {
		// An overflow gives an infinity, which spanOf refuses.
		n, _ := strconv.ParseFloat(cmp.Or(strings.Replace(parts[i], ",", ".", 1), "0"), 64)
		total += n * seconds
	}
	return spanOf(total, time.Second)
}
