package trace

import (
	"fmt"
	"regexp"
	"strings"
)

// The decimal marks, as [Options] names them.
const (
	decimalPoint = "point"
	decimalComma = "comma"
)

var (
	withPoint = regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|[1-9]\d{0,2}([ '’\x{a0}\x{202f}\x{2009}]\d{3})+)(\.\d*)?([eE][+-]?\d+|\s*[A-Za-z]+)?$`)
	withComma = regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}([. '’\x{a0}\x{202f}\x{2009}]\d{3})+)(,\d+)?([eE][+-]?\d+|\s*[A-Za-z]+)?$`)

	ungroup   = []string{" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", "\u2009", ""}
	fromPoint = strings.NewReplacer(append([]string{",", ""}, ungroup...)...)
	fromComma = strings.NewReplacer(append([]string{".", "", ",", "."}, ungroup...)...)
)

// respell rewrites a number without grouping and with a decimal point. Other text is left as it is.
func (t *table) respell(text string) (string, error) {
	if isPlain(text) {
		return text, nil
	}
	text = strings.Replace(text, "−", "-", 1)
	point, comma := withPoint.MatchString(text), withComma.MatchString(text)
	if point && comma && strings.ContainsAny(text, ".,") {
		mark := t.decimalMark(text)
		if mark == "" {
			return "", fmt.Errorf("%.40q is ambiguous: it is %.40s with a decimal point and %.40s with a decimal comma; give --decimal point or --decimal comma",
				text, fromPoint.Replace(text), fromComma.Replace(text))
		}
		point = mark == decimalPoint
	}
	switch {
	case point:
		return fromPoint.Replace(text), nil
	case comma:
		return fromComma.Replace(text), nil
	}
	return text, nil
}

// isPlain reports whether text is digits with at most a point that cannot be one between thousands.
func isPlain(text string) bool {
	whole, fraction, _ := strings.Cut(text, ".")
	return isDigits(whole) && isDigits(fraction) && (len(fraction) != 3 || len(whole) > 3 || whole == "0")
}

func isDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// decimalMark decides a number such as 1,024 by the file's other numbers. It returns "" if they do not.
func (t *table) decimalMark(text string) string {
	if t.options.Decimal != "" {
		return t.options.Decimal
	}
	var points, commas bool
	// A fault in the file is reported when the rows are read.
	_ = t.scan(func(r *row) error {
		for _, c := range t.numeric {
			if cell := r.text(c); strings.ContainsAny(cell, ".,") {
				point, comma := withPoint.MatchString(cell), withComma.MatchString(cell)
				points, commas = points || point && !comma, commas || comma && !point
			}
		}
		return nil
	})
	switch {
	case commas && !points:
		t.options.Decimal = decimalComma
	case points && !commas:
		t.options.Decimal = decimalPoint
	case !commas && t.delimiter != ';' && strings.Contains(text, "."):
		t.options.Decimal = decimalPoint
		// Those who group thousands with points mostly split their columns with semicolons, and never with commas.
		if t.delimiter != ',' {
			t.note(fmt.Sprintf("%.40q is read with a decimal point; if the point groups thousands, give --decimal comma", text))
		}
	}
	return t.options.Decimal
}
