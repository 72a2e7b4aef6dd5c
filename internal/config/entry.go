package config

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// form is how a value is shown. The zero value is as text.
type form int

const (
	// formLiteral is a number or a boolean, whose text is valid JSON.
	formLiteral form = iota + 1
	formList
	formDuration
)

func (v value) shownAs(f form) value {
	v.form = f
	return v
}

// Entry is one setting and its value.
type Entry struct {
	Name, text string
	form       form
}

func (s *Settings) entries() (entries []Entry) {
	for _, section := range s.sections() {
		for _, setting := range section.settings {
			if setting.name != "version" {
				entries = append(entries, Entry{setting.name, setting.value.String(), setting.value.form})
			}
		}
	}
	return entries
}

// MarshalJSONTo writes the value with its type.
func (e Entry) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch e.form {
	case formLiteral:
		return enc.WriteValue(jsontext.Value(e.text))
	case formList:
		return json.MarshalEncode(enc, splitList(e.text))
	default:
		return enc.WriteToken(jsontext.String(e.text))
	}
}

// MesosText returns the value as a flag of Mesos would have it.
func (e Entry) MesosText() string {
	span, err := time.ParseDuration(e.text)
	if e.form != formDuration || err != nil {
		return e.text
	}
	for _, name := range []string{"weeks", "days", "hrs", "mins", "secs", "ms", "us"} {
		unit, ok := mesosUnits[name]
		if !ok {
			// Go and Mesos spell the small units alike.
			unit, _ = time.ParseDuration("1" + name)
		}
		if span > 0 && span%unit == 0 {
			return strconv.FormatInt(int64(span/unit), 10) + name
		}
	}
	return strconv.FormatInt(int64(span), 10) + "ns"
}
