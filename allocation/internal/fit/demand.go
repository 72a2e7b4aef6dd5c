// Package fit finds where a task or a gang fits best, among a given set of agents.
// It knows sizes, devices, reservations and constraints, and nothing of turns, quota or holds.
package fit

import (
	"cmp"
	"maps"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Demand is what all waiting tasks of one shape have in common whose members have
// the same terms: they fit the same agents, and like the same ones best.
type Demand struct {
	Shape *store.Shape
	Terms Terms
	Scope *Scope
	// Size is all the scalars asked for, and Standard those that no range or set could stand for.
	Size, Standard resources.Scalars

	// onlyAmounts says that it asks for nothing but unreserved cpus, memory and disk.
	onlyAmounts bool
	// keep is what a task has to leave for each free GPU, of the resources that it asks for.
	keep resources.Scalars

	// couldFit is an agent that was found large enough, which is worth trying first.
	couldFit *Agent
	tasks    int
}

// NewDemand returns a demand that is shared with no other task.
func NewDemand(shape *store.Shape, terms Terms) *Demand {
	d := &Demand{Shape: shape, Terms: terms, Size: shape.Request.Resources.Scalars()}
	d.Standard, d.Scope = d.Size.Standard(), newScope(shape, &terms)
	asked := &shape.Request.Resources
	if d.Size.GPUs() == 0 {
		d.keep = terms.KeepPerFreeGPU.Only(d.Size)
		d.onlyAmounts = d.Size.Equal(&d.Standard) && d.keep.IsZero() && len(asked.Reserved)+len(asked.Unreserved.Items) == 0
	}
	return d
}

// Unreserved returns the most that a task takes of unreserved scalars.
func (d *Demand) Unreserved() *resources.Scalars {
	return &d.Shape.Request.Resources.Unreserved.Scalars
}

// MayCostLess reports whether a task could cost its role less quota on some
// agents than on others, by drawing on a reservation or sharing a GPU.
func (d *Demand) MayCostLess() bool {
	return d.DrawsOnReservations() || d.Size.GPUs()%resources.One != 0
}

// DrawsOnReservations reports whether a task takes reserved resources in place of unreserved ones where it can.
func (d *Demand) DrawsOnReservations() bool {
	return d.Terms.ReservedTo != "" && !d.Shape.Request.Exact
}

// maxUnusedDemands bounds the demands that are kept for tasks yet to come.
const maxUnusedDemands = 1024

// Demands lets equal tasks share one [Demand], and like demands one [Scope]. The zero value is empty.
type Demands struct {
	byKey  map[demandKey]*Demand
	scopes map[string]*Scope
	// active counts the demands that have tasks.
	active int
}

type demandKey struct {
	shape *store.Shape
	terms string
}

// Acquire returns the demand of one more task. termsKey is the [Terms.Key] of terms.
func (ds *Demands) Acquire(shape *store.Shape, terms *Terms, termsKey string) *Demand {
	key := demandKey{shape, termsKey}
	d := ds.byKey[key]
	if d == nil {
		if ds.byKey == nil {
			ds.byKey, ds.scopes = map[demandKey]*Demand{}, map[string]*Scope{}
		}
		if len(ds.byKey) > 2*ds.active+maxUnusedDemands {
			ds.sweep()
		}
		d = NewDemand(shape, *terms)
		scopeKey := termsKey + string(d.Scope.appendKey(nil))
		d.Scope = cmp.Or(ds.scopes[scopeKey], d.Scope)
		ds.byKey[key], ds.scopes[scopeKey] = d, d.Scope
	}
	if d.tasks == 0 {
		ds.active++
	}
	d.tasks++
	return d
}

func (ds *Demands) sweep() {
	maps.DeleteFunc(ds.byKey, func(_ demandKey, d *Demand) bool { return d.tasks == 0 })
	used := map[*Scope]bool{}
	for _, d := range ds.byKey {
		used[d.Scope] = true
	}
	maps.DeleteFunc(ds.scopes, func(_ string, s *Scope) bool { return !used[s] })
}

// Release notes that a task no longer has a demand.
func (ds *Demands) Release(d *Demand) {
	d.tasks--
	if d.tasks == 0 {
		ds.active--
	}
}
