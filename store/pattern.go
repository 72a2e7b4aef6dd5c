package store

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"
)

const (
	maxPatternBytes = 1024
	// maxPatternSize bounds the compiled form, which a short pattern such as (a{99}){9} can blow up.
	maxPatternSize = 2000

	// What a compiled pattern may take: for itself, for an instruction, and for a bound of an instruction's class of characters.
	patternBytes, instructionBytes, runeBytes = 1024, 128, 8
)

// pattern is the regular expressions of one constraint. The compiled form can be thousands of times the
// size of the text, so it is made only for a match: a refused call or a task that has ended has none.
type pattern struct {
	source   string
	bytes    int
	compiled atomic.Pointer[regexp.Regexp]
}

func (p *pattern) matches(value string) bool {
	compiled := p.compiled.Load()
	if compiled == nil {
		// parsePattern has checked it.
		compiled = regexp.MustCompile(p.source)
		p.compiled.Store(compiled)
	}
	return compiled.MatchString(value)
}

// knownPatterns has a weak.Pointer to each pattern that is in use, by its quoted values, so that equal ones are one.
var knownPatterns = struct {
	sync.Mutex
	byValues map[string]weak.Pointer[pattern]
}{byValues: map[string]weak.Pointer[pattern]{}}

func sharedPattern(values []string) (*pattern, error) {
	key, known := fmt.Sprintf("%q", values), &knownPatterns
	known.Lock()
	defer known.Unlock()
	if p := known.byValues[key].Value(); p != nil {
		return p, nil
	}
	p, err := parsePattern(values)
	if err != nil {
		return nil, err
	}
	known.byValues[key] = weak.Make(p)
	runtime.AddCleanup(p, forgetPattern, key)
	return p, nil
}

func forgetPattern(key string) {
	knownPatterns.Lock()
	defer knownPatterns.Unlock()
	if knownPatterns.byValues[key].Value() == nil {
		delete(knownPatterns.byValues, key)
	}
}

// parsePattern returns a pattern for the strings that one of values matches whole.
func parsePattern(values []string) (*pattern, error) {
	if len(strings.Join(values, "")) > maxPatternBytes {
		return nil, fmt.Errorf("the regular expressions are longer than the limit of %d bytes", maxPatternBytes)
	}
	p, size, groups := &pattern{bytes: patternBytes}, 0, make([]string, len(values))
	for i, value := range values {
		// Each is parsed alone, so that none can reach beyond the group that it is put in.
		parsed, err := syntax.Parse(value, syntax.Perl)
		if err != nil {
			return nil, err
		}
		program, err := syntax.Compile(parsed.Simplify())
		if err != nil {
			return nil, err
		}
		size += len(program.Inst)
		if size > maxPatternSize {
			return nil, fmt.Errorf("the regular expressions repeat too much; the limit is %d instructions", maxPatternSize)
		}
		for _, instruction := range program.Inst {
			p.bytes += instructionBytes + runeBytes*len(instruction.Rune)
		}
		groups[i] = "(?:" + closeQuote(value) + ")"
	}
	p.source = "^(?:" + strings.Join(groups, "|") + ")$"
	_, err := syntax.Parse(p.source, syntax.Perl)
	return p, err
}

// closeQuote ends a \Q that a valid expression has left open. Only then is a \E valid after it.
func closeQuote(value string) string {
	if strings.Contains(value, `\Q`) {
		if _, err := syntax.Parse(value+`\E`, syntax.Perl); err == nil {
			return value + `\E`
		}
	}
	return value
}
