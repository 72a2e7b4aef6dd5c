package allocation

import (
	"maps"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// maxIdleDemands bounds the demands that are kept, with their rankings, for tasks yet to come.
const maxIdleDemands = 1024

// demand is what all waiting tasks of one shape have in common whose members
// have the same terms: they fit the same agents, and like the same ones best.
type demand struct {
	shape *store.Shape
	terms
	// size is all the scalars asked for, and standard those that no range or set could stand for.
	size, standard resources.Scalars

	tasks    int
	position int // in demands.active
	// fitting ranks the agents that the tasks fit now, and nearest those that they could, by what is missing.
	fitting, nearest ranking
	lessons
}

// lessons is what has been found out about a demand in one pass, to spare the next member the search.
type lessons struct {
	pass uint64
	// tooMany is a number of copies that do not fit together, or zero.
	tooMany int
	// noRoom says that nothing which can be taken back makes one fit an agent.
	noRoom bool
	// overQuota has the roles for which nothing that can be taken back satisfies quota.
	overQuota map[quotaCase]bool
	// held is the held agents that one fits, if heldKnown.
	held      []*agent
	heldKnown bool
}

type quotaCase struct {
	role *role
	kind grantKind
}

func (r *run) lessons(d *demand) *lessons {
	if d.pass != r.pass {
		d.lessons = lessons{pass: r.pass}
	}
	return &d.lessons
}

// plain returns the most that a task takes of unreserved scalars.
func (d *demand) plain() *resources.Scalars { return &d.shape.Request.Resources.Unreserved.Scalars }

// mayCostLess reports whether a task could cost its role less quota on some
// agents than on others, by drawing on a reservation or sharing a GPU.
func (d *demand) mayCostLess() bool {
	return d.drawsOnReservations() || d.size.GPUs()%resources.One != 0
}

func (d *demand) drawsOnReservations() bool { return d.reservedTo != "" && !d.shape.Request.Exact }

type demandKey struct {
	shape *store.Shape
	terms string
}

type demands struct {
	byKey  map[demandKey]*demand
	active []*demand // those with tasks
}

func newDemands() demands { return demands{byKey: map[demandKey]*demand{}} }

func (ds *demands) acquire(shape *store.Shape, q *queue) *demand {
	key := demandKey{shape, q.terms}
	d := ds.byKey[key]
	if d == nil {
		if len(ds.byKey) > 2*len(ds.active)+maxIdleDemands {
			maps.DeleteFunc(ds.byKey, func(_ demandKey, d *demand) bool { return d.tasks == 0 })
		}
		d = &demand{shape: shape, terms: q.member.terms, size: shape.Request.Resources.Scalars()}
		d.standard = d.size.Standard()
		ds.byKey[key] = d
	}
	if d.tasks++; d.tasks == 1 {
		d.position, ds.active = len(ds.active), append(ds.active, d)
	}
	return d
}

func (ds *demands) release(d *demand) {
	if d.tasks--; d.tasks == 0 {
		last := len(ds.active) - 1
		ds.active[d.position] = ds.active[last]
		ds.active[d.position].position = d.position
		ds.active[last], ds.active = nil, ds.active[:last]
	}
}
