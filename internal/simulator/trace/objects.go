package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/internal/resources"
)

// object is a JSON object whose members are read one by one. It keeps the first fault.
type object struct {
	src     *source
	line    int
	raw     jsontext.Value
	members map[string]member
	fault   error
}

// member is a value and its offset in the file.
type member struct {
	value  jsontext.Value
	offset int
}

// located is an error that names its line already.
type located struct{ error }

// objects calls visit for each object of a file, whether they are in an array or follow each other.
func (s *source) objects(visit func(*object) error) error { return s.walk(member{s.text, 0}, visit) }

func (s *source) walk(list member, visit func(*object) error) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(list.value))
	for {
		var o *object
		var err error
		if dec.PeekKind() == '{' {
			o, err = s.readObject(dec, list)
		} else {
			err = skipBracket(dec)
			if errors.Is(err, io.EOF) {
				return nil
			}
		}
		if err != nil {
			return located{s.syntaxError(err, list.offset, dec)}
		}
		if o == nil {
			continue
		}
		err = visit(o)
		if o.fault != nil {
			return located{o.fault}
		} else if errors.As(err, new(located)) {
			return err
		} else if err != nil {
			return located{s.at(o.line, err)}
		}
	}
}

func skipBracket(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if kind := token.Kind(); err == nil && kind != '[' && kind != ']' && kind != 'n' {
		return fmt.Errorf("%.40q stands where an object belongs", token.String())
	}
	return err
}

func (s *source) syntaxError(err error, base int, dec *jsontext.Decoder) error {
	offset := dec.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, fmt.Errorf("this is not valid JSON: %w", syntax.Err)
	}
	return s.at(s.lineOf(base+int(offset)), err)
}

func (s *source) readObject(dec *jsontext.Decoder, list member) (*object, error) {
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	start := int(dec.InputOffset()) - 1
	o := &object{src: s, line: s.lineOf(list.offset + start), members: map[string]member{}}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			o.raw = list.value[start:dec.InputOffset()]
			return o, err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		if end := int(dec.InputOffset()); value.Kind() != 'n' {
			o.members[name] = member{list.value[end-len(value) : end], list.offset + end - len(value)}
		}
	}
}

func (o *object) has(name string) bool { return o.members[name].value != nil }

func (o *object) check(name string, err error) {
	if err == nil || o.fault != nil {
		return
	}
	line := o.line
	if o.has(name) {
		line = o.src.lineOf(o.members[name].offset)
	}
	o.fault = o.src.at(line, fmt.Errorf("%.40s: %w", name, err))
}

// each calls visit for the objects of a member that is a list.
func (o *object) each(name string, visit func(*object) error) error {
	return o.src.walk(o.members[name], visit)
}

// text returns a string or a number as it is written, and "" for a member that is not there.
func (o *object) text(name string) (text string) {
	switch value := o.members[name].value; value.Kind() {
	case '"':
		o.check(name, json.Unmarshal(value, &text))
	case '{', '[':
		o.check(name, errors.New("must be a string or a number"))
	default:
		text = string(value)
	}
	return strings.TrimSpace(text)
}

func (o *object) number(name string, otherwise float64) float64 {
	if !o.has(name) {
		return otherwise
	}
	n, err := parseNumber(o.text(name))
	o.check(name, err)
	return n
}

// count reads a number of copies. Like SLS, it takes less than one for one.
func (o *object) count(name string, most int) int {
	n, err := wholeNumber(max(o.number(name, 1), 1), 1, most)
	o.check(name, err)
	return n
}

func (o *object) milliseconds(name string) time.Duration {
	span, err := spanOf(o.number(name, 0), time.Millisecond)
	o.check(name, err)
	return span
}

// yarnNames maps YARN's resources to Allot's.
var yarnNames = map[string]string{"memory-mb": resources.Mem, "memory": resources.Mem, "vcores": resources.CPUs, "yarn.io/gpu": resources.GPUs, "gpu": resources.GPUs}

// size reads the members under a prefix as resources, but for those that have another meaning.
func (o *object) size(prefix string, size resources.Scalars, others ...string) resources.Scalars {
	for _, key := range slices.Sorted(maps.Keys(o.members)) {
		name, ok := strings.CutPrefix(key, prefix)
		if !ok || slices.Contains(others, name) {
			continue
		}
		if standard, ok := yarnNames[name]; ok {
			name = standard
		} else if _, err := parseNumber(strings.Trim(string(o.members[key].value), `"`)); err != nil {
			o.src.note(fmt.Sprintf("%.40q is ignored", key))
			continue
		}
		q, err := parseAmount(name, o.text(key))
		o.check(key, errors.Join(resources.CheckName(name), err))
		size = size.With(name, q)
	}
	return size
}

// decode reads a value whose Go type checks it, and words a fault without Go's terms.
func decode[T any](value []byte, into *T, options ...json.Options) error {
	err := json.Unmarshal(value, into, options...)
	fault, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.ReplaceAll(strings.TrimPrefix(string(fault.JSONPointer), "/"), "/", ".")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%.60q is not a field here", field)
	case fault.Err != nil:
		return fmt.Errorf("%.60s: %w", field, fault.Err)
	}
	return fmt.Errorf("%.60s has the wrong type of value", field)
}
