// Package fit finds where a task or a gang fits best, among a given set of agents.
// It knows sizes, devices, reservations and constraints, and nothing of turns, quota or holds.
package fit

import (
	"maps"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Demand is what all waiting tasks of one shape have in common whose members have
// the same terms: they fit the same agents, and like the same ones best.
type Demand struct {
	Shape *store.Shape
	Terms Terms
	// Size is all the scalars asked for, and Standard those that no range or set could stand for.
	Size, Standard resources.Scalars

	// onlyAmounts says that it asks for nothing but unreserved cpus, memory and disk.
	onlyAmounts bool
	// keep is what a task has to leave for each free GPU, of the resources that it asks for.
	keep resources.Scalars

	tasks    int
	position int // in Demands.active
	// fitting ranks the agents that the tasks fit now.
	fitting ranking
}

// NewDemand returns a demand that is shared with no other task.
func NewDemand(shape *store.Shape, terms Terms) *Demand {
	d := &Demand{Shape: shape, Terms: terms, Size: shape.Request.Resources.Scalars()}
	d.Standard = d.Size.Standard()
	asked := &shape.Request.Resources
	if d.Size.GPUs() == 0 {
		d.keep = terms.KeepPerFreeGPU.Only(d.Size)
		d.onlyAmounts = d.Size.Equal(&d.Standard) && d.keep.IsZero() && len(asked.Reserved)+len(asked.Unreserved.Items) == 0
	}
	return d
}

// Waits reports whether any waiting task has the demand.
func (d *Demand) Waits() bool { return d.tasks > 0 }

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

// maxUnusedDemands bounds the demands that are kept, with their rankings, for tasks yet to come.
const maxUnusedDemands = 1024

// Demands lets equal tasks share one [Demand]. The zero value is empty.
type Demands struct {
	byKey  map[demandKey]*Demand
	active []*Demand
}

type demandKey struct {
	shape *store.Shape
	terms string
}

// Active returns the demands that have tasks, in no order.
func (ds *Demands) Active() []*Demand { return ds.active }

// Acquire returns the demand of one more task. termsKey is the [Terms.Key] of terms.
func (ds *Demands) Acquire(shape *store.Shape, terms *Terms, termsKey string) *Demand {
	key := demandKey{shape, termsKey}
	d := ds.byKey[key]
	if d == nil {
		if ds.byKey == nil {
			ds.byKey = map[demandKey]*Demand{}
		}
		if len(ds.byKey) > 2*len(ds.active)+maxUnusedDemands {
			maps.DeleteFunc(ds.byKey, func(_ demandKey, d *Demand) bool { return d.tasks == 0 })
		}
		d = NewDemand(shape, *terms)
		ds.byKey[key] = d
	}
	if d.tasks == 0 {
		d.position = len(ds.active)
		ds.active = append(ds.active, d)
	}
	d.tasks++
	return d
}

// Release notes that a task no longer has a demand.
func (ds *Demands) Release(d *Demand) {
	d.tasks--
	if d.tasks > 0 {
		return
	}
	last := len(ds.active) - 1
	ds.active[d.position] = ds.active[last]
	ds.active[d.position].position = d.position
	ds.active[last] = nil
	ds.active = ds.active[:last]
}
