// Package resources holds exact amounts of cluster resources: scalars, ranges,
// sets, their reservations, and GPUs device by device.
//
// Every type is a value. No operation writes to a slice that it was given, so
// copies can share memory across goroutines without a lock.
package resources

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Quantity is a scalar amount in thousandths.
type Quantity int64

const (
	// One is a whole cpu, GPU or MiB.
	One Quantity = 1000
	// MaxAmount bounds a single amount. It is below 2^53, so a JSON number carries it exactly.
	MaxAmount = One << 40
	// maxSum bounds a cluster-wide sum, and leaves room to add several of them without overflow.
	maxSum Quantity = 1 << 59

	unlimited Quantity = math.MaxInt64
)

var amountSyntax = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*([A-Za-z]*)$`)

// parseQuantity reads an amount of the named resource, rounded to the nearest thousandth.
func parseQuantity(name, text string) (Quantity, error) {
	// Most amounts are plain whole numbers, which are too common to spend a regular expression on.
	if whole, err := strconv.ParseUint(text, 10, 32); err == nil {
		return Quantity(whole) * One, nil
	}
	parts := amountSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	scale, err := unitScale(name, parts[2])
	if err != nil {
		return 0, err
	}
	// The syntax is checked, and an overflow gives an infinity that the next lines refuse.
	value, _ := strconv.ParseFloat(parts[1], 64)
	thousandths := math.Round(value * scale * float64(One))
	// The digits decide, since 1e-999 is zero as a float.
	digits, _, _ := strings.Cut(strings.ToLower(parts[1]), "e")
	switch isZero := !strings.ContainsAny(digits, "123456789"); {
	case !isZero && digits[0] == '-':
		return 0, fmt.Errorf("%.40s is negative", text)
	case thousandths > float64(MaxAmount):
		return 0, fmt.Errorf("%.40s is above the largest amount, %v", text, MaxAmount)
	case !isZero && thousandths == 0:
		return 0, fmt.Errorf("%.40s is below the smallest amount, 0.001", text)
	}
	return Quantity(thousandths), nil
}

var unitSyntax = regexp.MustCompile(`^(?i)[kmgtp]i?b?$`)

// unitScale returns the MiB in one unit. Units are powers of 1024 however they are spelt.
func unitScale(name, unit string) (float64, error) {
	switch {
	case unit == "":
		return 1, nil
	case name != Mem && name != Disk:
		return 0, fmt.Errorf("only mem and disk take a unit; drop %.20q and write a plain number, such as 0.5", unit)
	case !unitSyntax.MatchString(unit):
		return 0, fmt.Errorf("unknown unit %.20q; use KB, MB, GB, TB or PB", unit)
	}
	power := strings.Index("kmgtp", strings.ToLower(unit[:1])) - 1
	return math.Pow(1024, float64(power)), nil
}

// FromFloat rounds a non-negative number of whole units to a Quantity.
func FromFloat(units float64) Quantity { return Quantity(math.Round(units * float64(One))) }

// Float returns q in whole units.
func (q Quantity) Float() float64 { return float64(q) / float64(One) }

// Append appends q in decimal, without trailing zeros.
func (q Quantity) Append(b []byte) []byte {
	if q < 0 {
		b = append(b, '-')
		q = -q
	}
	b = strconv.AppendInt(b, int64(q/One), 10)
	if rest := q % One; rest != 0 {
		b = append(b, '.')
		for digit := One / 10; rest != 0; digit /= 10 {
			b = append(b, byte('0'+rest/digit))
			rest %= digit
		}
	}
	return b
}

func (q Quantity) String() string { return string(q.Append(nil)) }
