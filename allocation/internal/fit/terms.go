package fit

import (
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Terms decide, apart from quota, which parts of which agents a member can use.
type Terms struct {
	Constraints store.Constraints
	// Region is the only one whose agents it may use, or "" for any.
	Region string
	// ReservedTo is the nearest role, from the member's own up, that has reservations.
	ReservedTo string
	// KeepPerFreeGPU is the server's setting, which is the same in all terms.
	KeepPerFreeGPU resources.Scalars
}

// Key returns a text that is equal for equal terms and for no others.
func (t *Terms) Key() string {
	key := t.Constraints.AppendKey(nil)
	key = resources.AppendText(key, t.ReservedTo)
	return string(resources.AppendText(key, t.Region))
}

// RulesOut says why a member with these terms may not use an agent at all.
func (t *Terms) RulesOut(a *Agent) verdict.Code {
	switch {
	case t.Constraints.Unmet(a.Record) != nil:
		return verdict.Constraint
	case t.IsElsewhere(a):
		return verdict.Region
	case a.Closed == store.ClosedForMaintenance:
		return verdict.Maintenance
	case a.Closed == store.ClosedByWhitelist:
		return verdict.Whitelist
	case !a.Open:
		return verdict.Inactive
	}
	return ""
}

// IsElsewhere reports whether an agent is in another region than the one that the terms allow.
func (t *Terms) IsElsewhere(a *Agent) bool {
	region := a.Record.Domain.Region
	return region != "" && t.Region != "" && region != t.Region
}

// RulesOut says why tasks of the demand may not use an agent at all.
func (d *Demand) RulesOut(a *Agent) verdict.Code {
	if d.Shape.Constraints.Unmet(a.Record) != nil {
		return verdict.Constraint
	}
	if !a.Record.Runs(d.Shape.Submitter) {
		return verdict.NoRunner
	}
	return d.Terms.RulesOut(a)
}

// Admits reports whether tasks of the demand may use an agent.
func (d *Demand) Admits(a *Agent) bool { return d.RulesOut(a) == "" }

// CouldFit reports whether a task of the demand could run on an agent with nothing else there.
func (d *Demand) CouldFit(a *Agent) bool {
	return !d.Exceeds(a) && d.Admits(a) && d.Fits(new(a.Empty()))
}

// Exceeds reports whether a task asks for more of a standard resource than an agent has at all.
func (d *Demand) Exceeds(a *Agent) bool {
	return !new(a.Record.Resources.Scalars()).Contains(&d.Standard)
}

// Usable returns the part of some resources that is not reserved to others.
func (t *Terms) Usable(r *resources.Resources) resources.Resources {
	return resources.Resources{Unreserved: r.Unreserved, Reserved: r.ReservedFor(t.ReservedTo)}
}
