package config

import (
	"testing"
	"time"
)

var durations = map[string]time.Duration{
	"0": 0, "0ns": 0, "5us": 5 * time.Microsecond, "1500ms": 1500 * time.Millisecond, "1m30s": 90 * time.Second,
	"1.5secs": 1500 * time.Millisecond, ".5mins": 30 * time.Second, "2hrs": 2 * time.Hour, "1days": 24 * time.Hour, "1weeks": 168 * time.Hour,
}

func TestParseDuration(t *testing.T) {
	for text, want := range durations {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "10", "-1s", "-1secs", "1 secs", "1hrs30mins", "secs", "NaNsecs", "15251weeks", "9223372036.854775808secs"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	for text := range durations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		span, err := ParseDuration(text)
		if err != nil {
			return
		}
		if back, err := ParseDuration(span.String()); span < 0 || back != span || err != nil {
			t.Fatalf("%q is %v, which came back as %v, %v", text, span, back, err)
		}
	})
}
