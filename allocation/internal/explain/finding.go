// Package explain puts verdicts into sentences. It decides nothing: each function
// is given the facts that a verdict was reached on, as plain values.
package explain

import (
	"fmt"
	"slices"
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

func (f Finding) sameSubject(other Finding) bool {
	return f.Code == other.Code && f.Role == other.Role && f.Resource == other.Resource
}

// Unsaid leaves out the findings that repeat one that was said for another role, in its words or in its subject.
func Unsaid(findings, said []Finding) []Finding {
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return slices.ContainsFunc(said, func(s Finding) bool { return s.Detail == f.Detail || s.sameSubject(f) })
	})
}

// Joined makes one of the findings that have the same subject.
func Joined(findings []Finding) (joined []Finding) {
	for _, f := range findings {
		if i := slices.IndexFunc(joined, f.sameSubject); i < 0 {
			joined = append(joined, f)
		} else if !strings.Contains(joined[i].Detail, f.Detail) {
			joined[i].Detail, joined[i].Agents = joined[i].Detail+" "+f.Detail, joined[i].Agents+f.Agents
		}
	}
	return joined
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
