package cli

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/terminal"
)

// span is a flag's length of time, such as 90s, 2h30m or 7d. Its text is empty unless it was given.
type span struct {
	time.Duration
	text string
}

func (s *span) Type() string   { return "TIME" }
func (s *span) String() string { return s.text }

func (s *span) Set(text string) (err error) {
	s.text = text
	s.Duration, err = parseSpan(text)
	return err
}

// ifGiven returns nil unless the flag was given.
func (s *span) ifGiven() *api.Seconds {
	if s.text == "" {
		return nil
	}
	return new(api.Seconds(s.Seconds()))
}

func spanOf(d time.Duration) span { return span{d, terminal.Span(d)} }

func parseSpan(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if d, err := config.ParseDuration(text); err == nil {
		return d, nil
	}
	count, rest, hasDays := strings.Cut(text, "d")
	days, daysErr := strconv.ParseUint(count, 10, 16)
	d, err := config.ParseDuration(cmp.Or(rest, "0"))
	if !hasDays || daysErr != nil || err != nil || d > math.MaxInt64-time.Duration(days)*day {
		return 0, errors.New("write a length of time such as 90s, 2h30m or 7d")
	}
	return time.Duration(days)*day + d, nil
}

// moment is a flag's point in time. See [parseMoment] for its direction.
type moment struct {
	time.Time
	direction int
	text      string
}

func (m *moment) Type() string   { return "WHEN" }
func (m *moment) String() string { return m.text }

func (m *moment) Set(text string) (err error) {
	m.text = text
	m.Time, err = parseMoment(text, time.Now(), m.direction)
	return err
}

// parseMoment reads a time on the local clock, or a length of time from now. With a direction of 1
// that length and a bare hour lie ahead, and with -1 behind.
func parseMoment(text string, now time.Time, direction int) (time.Time, error) {
	if text == "now" {
		return now, nil
	}
	if d, err := parseSpan(text); err == nil {
		return now.Add(time.Duration(direction) * d), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return now, errors.New(`write a time such as 22:00, 2030-01-31, "2030-01-31 22:00" or 2h`)
	}
	t := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
	if t.Compare(now.Truncate(time.Minute)) == -direction {
		t = t.AddDate(0, 0, direction)
	}
	return t, nil
}

// word is a flag's text, which cannot be empty: a shell makes that of an unset variable, and as a filter it would select all.
type word string

func (w *word) Type() string   { return "NAME" }
func (w *word) String() string { return string(*w) }

func (w *word) Set(text string) error {
	if text == "" {
		return errors.New("it cannot be empty")
	}
	*w = word(text)
	return nil
}
