package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

var (
	mesosDuration = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)(secs|mins|hrs|days|weeks)$`)
	mesosUnits    = map[string]time.Duration{
		"secs": time.Second, "mins": time.Minute, "hrs": time.Hour, "days": 24 * time.Hour, "weeks": 7 * 24 * time.Hour,
	}
)

// ParseDuration reads a span in Go's spelling ("1m30s") or in Mesos's ("90secs").
func ParseDuration(text string) (time.Duration, error) {
	if parts := mesosDuration.FindStringSubmatch(text); parts != nil {
		// An overflow gives an infinity, which the next line refuses.
		number, _ := strconv.ParseFloat(parts[1], 64)
		if span := math.Round(number * float64(mesosUnits[parts[2]])); span < math.MaxInt64 {
			return time.Duration(span), nil
		}
		return 0, fmt.Errorf("%.40q is too long a time", text)
	}
	span, err := time.ParseDuration(text)
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%.40q is not a length of time, such as 500ms, 30s or 5mins", text)
	}
	return span, nil
}
