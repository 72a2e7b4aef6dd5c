package server

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The API as a client sees it. Nothing here uses the server's own types, so their faults cannot cancel out.

// amount is a scalar in thousandths, or ranges such as "[1-3,7-7]".
type amount struct {
	milli  int64
	ranges string
}

func (a amount) MarshalJSONTo(enc *jsontext.Encoder) error { return enc.WriteValue([]byte(a.String())) }

func (a amount) String() string {
	if a.ranges != "" {
		return strconv.Quote(a.ranges)
	}
	return strconv.FormatFloat(float64(a.milli)/1000, 'f', -1, 64)
}

func (a *amount) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		// The space after a comma is optional.
		return json.Unmarshal(bytes.ReplaceAll(text, []byte(" "), nil), &a.ranges)
	}
	number, err := strconv.ParseFloat(string(text), 64)
	a.milli = int64(math.Round(number * 1000))
	return err
}

// plus adds an amount of the same kind. Ranges must not overlap, and come out sorted and merged.
func (a amount) plus(b amount) amount {
	if b.ranges == "" {
		return amount{milli: a.milli + b.milli}
	}
	var spans [][2]int
	for text := range strings.FieldsFuncSeq(a.ranges+b.ranges, func(r rune) bool { return strings.ContainsRune("[],", r) }) {
		var span [2]int
		if _, err := fmt.Sscanf(text, "%d-%d", &span[0], &span[1]); err != nil {
			panic(err)
		}
		spans = append(spans, span)
	}
	slices.SortFunc(spans, func(x, y [2]int) int { return cmp.Compare(x[0], y[0]) })
	var merged []string
	for i := 0; i < len(spans); i++ {
		first := spans[i][0]
		for i+1 < len(spans) && spans[i+1][0] == spans[i][1]+1 {
			i++
		}
		merged = append(merged, fmt.Sprintf("%d-%d", first, spans[i][1]))
	}
	return amount{ranges: "[" + strings.Join(merged, ",") + "]"}
}

type amounts map[string]amount

// grant is the resources of an agent, offer or task.
type grant struct {
	Resources amounts            `json:"resources"`
	Reserved  map[string]amounts `json:"reserved"`
}

func (g grant) equal(other grant) bool {
	return maps.Equal(g.Resources, other.Resources) && maps.EqualFunc(g.Reserved, other.Reserved, maps.Equal)
}

type offer struct {
	ID      string `json:"id"`
	Role    string `json:"role"`
	AgentID string `json:"agent_id"`
	grant
}

type offerList struct {
	Offers []offer `json:"offers"`
}

type task struct {
	ID    string `json:"id"`
	Role  string `json:"role,omitempty"`
	State string `json:"state,omitempty"`
	grant
}

type taskList struct {
	Tasks []task `json:"tasks"`
}

// answer is the body of an accept, or without tasks of a decline.
type answer struct {
	OfferIDs      []string `json:"offer_ids"`
	Tasks         []task   `json:"tasks,omitempty"`
	RefuseSeconds float64  `json:"refuse_seconds"`
}
