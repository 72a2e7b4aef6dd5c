// Package explain puts verdicts into sentences. It decides nothing: each function
// is given the facts that a verdict was reached on, as plain values.
package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Finding is one thing that is in the way, in words.
type Finding struct {
	Code verdict.Code
	// Brief completes "The task waits because". Detail has the numbers, and what would change the answer.
	Brief, Detail string
	// Role and Resource are those that it is about, if any.
	Role, Resource string
	// Agents counts the agents that it rules out.
	Agents int
}

func found(code verdict.Code, agents int, brief, detail string) Finding {
	return Finding{Code: code, Brief: brief, Detail: detail, Agents: agents}
}

func (f Finding) about(role, resource string) Finding {
	f.Role, f.Resource = role, resource
	return f
}

// Distinct leaves out findings that repeat an earlier one, as for another role, and joins those that are about the same thing.
func Distinct(findings []Finding) (distinct []Finding) {
	type subject struct {
		code                   verdict.Code
		role, resource, detail string
	}
	places := map[subject]int{}
	for _, f := range findings {
		words, topic := subject{code: f.Code, detail: f.Detail}, subject{code: f.Code, role: f.Role, resource: f.Resource}
		if _, said := places[words]; said {
			continue
		}
		i, known := places[topic]
		if known {
			distinct[i].Detail, distinct[i].Agents = distinct[i].Detail+" "+f.Detail, distinct[i].Agents+f.Agents
		} else {
			i, distinct = len(distinct), append(distinct, f)
		}
		places[words], places[topic] = i, i
	}
	return distinct
}

// Agents is the agents that one thing rules out. There is at least one.
type Agents []*store.AgentBooks

// String counts the agents, and names the first few.
func (agents Agents) String() string {
	const named = 3
	var ids []string
	for _, a := range agents[:min(len(agents), named)] {
		ids = append(ids, a.Record.ID)
	}
	if len(agents) > named {
		ids = append(ids, "...")
	}
	return fmt.Sprintf("%s (%s)", count(len(agents), "agent"), strings.Join(ids, ", "))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// FirstName returns the name of a resource that s has, GPUs before all others, or "".
func FirstName(s resources.Scalars) string {
	if s.GPUs() > 0 {
		return resources.GPUs
	}
	for name := range s.All() {
		return name
	}
	return ""
}

// amounts lists some amounts in words.
func amounts(s resources.Scalars) string { return resources.InWords(resources.Bundle{Scalars: s}) }

// amountOf returns how much of one resource s has, with its name.
func amountOf(s resources.Scalars, name string) string { return resources.Words(name, s.Get(name)) }

// measureOf is [amountOf] without the name.
func measureOf(s resources.Scalars, name string) string { return resources.Measure(name, s.Get(name)) }

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
