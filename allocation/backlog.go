package allocation

import (
	"cmp"
	"slices"

	"github.com/tidwall/btree"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// backlog is the waiting tasks, arranged so that a run need not look at each.
type backlog struct {
	waiting map[uint64]*task // by Seq
	gangs   map[uint64]*unit
	queues  map[int]*queue // by member slot; none is empty
	// lineUp has the queues, and some that have emptied, in the order of the last pass. The next then has little to sort.
	lineUp  []*queue
	demands demands
	// holders is the units that hold agents, oldest first.
	holders          []*unit
	passes, searches uint64
}

func newBacklog() backlog {
	return backlog{waiting: map[uint64]*task{}, gangs: map[uint64]*unit{}, queues: map[int]*queue{}, demands: newDemands()}
}

type task struct {
	unit   *unit
	demand *demand
	held   *agent // the agent of its Hold
	// missing is how far it was from fitting that agent when that had had so many changes.
	missing     float64
	missingAsOf uint64
	store.TaskBooks
}

// unit is what takes one turn in the fair order: a task, or a whole gang.
type unit struct {
	turn
	tasks []*task
	queue *queue
	// group is nil while the unit claims agents, since it then needs no turn.
	group *group
	// ask is the sum of the unreserved scalars that the tasks ask for.
	ask  resources.Scalars
	kind grantKind
	gang bool
	// unsorted says that a gang's tasks are not in the order to place them yet.
	unsorted bool

	holds  int // tasks that hold an agent
	claims bool
	// couldFit is the answer of gangCouldFit for as long as the mirror's Loosened is one below couldFitAsOf.
	couldFit     bool
	couldFitAsOf uint64

	// A pass looks at the first task of every queue, and is bound by memory. So the oldest task lives in its unit.
	one    [1]*task
	oldest task
}

// turn orders the units of a queue: higher priority, then older.
type turn struct {
	priority int
	seq      uint64
}

func (a turn) compare(b turn) int {
	if a.priority != b.priority {
		return cmp.Compare(b.priority, a.priority)
	}
	return cmp.Compare(a.seq, b.seq)
}

// group is units that fit or fail alike, oldest first, so that only the first needs trying.
type group struct {
	key groupKey
	// units starts with a live one. Those that have left it further on are swept out in bulk.
	units []*unit
	live  int
}

type groupKey struct {
	shape    *store.Shape
	priority int
	kind     grantKind
	gang     uint64
}

// head is the first unit of a group.
type head struct {
	turn
	unit *unit
}

// queue is the waiting tasks of one member.
type queue struct {
	member *member
	terms  string
	tasks  int
	groups map[groupKey]*group
	heads  *btree.BTreeG[head]
	// first is the first of heads, which is all that most passes look at.
	first *unit
	// holder is the unit that holds agents without a claim, if any.
	holder *unit
	progress
}

// syncTasks takes in the tasks that the last sync copied.
func (p *Planner) syncTasks(treeRebuilt bool) {
	changed := p.mirror.ChangedTasks
	arrived := changed[:0]
	for _, books := range changed {
		// Removals go first, so that the queue of a member that has gone is empty before its slot is used again.
		if t := p.waiting[books.Record.Seq]; t != nil && books.Record.State != store.TaskPending {
			p.removeTask(t)
		} else if books.Record.State == store.TaskPending {
			arrived = append(arrived, books)
		}
	}
	if treeRebuilt {
		p.relinkQueues()
	}
	slices.SortFunc(arrived, func(a, b store.TaskBooks) int { return cmp.Compare(a.Record.Seq, b.Record.Seq) })
	for _, books := range arrived {
		t := p.waiting[books.Record.Seq]
		if t == nil {
			t = p.addTask(books)
		}
		t.NoHoldUntil = books.NoHoldUntil
		p.setHold(t, books.Hold)
	}
	for _, books := range arrived {
		if u := p.gangs[books.Record.Gang]; u != nil && u.unsorted {
			u.sortTasks()
		}
	}
	p.mirror.ChangedTasks = nil
}

func (p *Planner) relinkQueues() {
	changed := false
	for slot, q := range p.queues {
		q.member = &p.members[slot]
		q.member.queue = q
		terms := q.member.key()
		changed, q.terms = changed || terms != q.terms, terms
	}
	if !changed {
		return
	}
	for _, t := range p.waiting {
		p.demands.release(t.demand)
		t.missingAsOf = 0
		t.demand = p.demands.acquire(t.Record.Shape, t.unit.queue)
	}
}

func (p *Planner) queueOf(slot int) *queue {
	q := p.queues[slot]
	if q == nil {
		m := &p.members[slot]
		earlier := func(a, b head) bool { return a.compare(b.turn) < 0 }
		q = &queue{member: m, terms: m.key(), groups: map[groupKey]*group{}, heads: btree.NewBTreeGOptions(earlier, btree.Options{NoLocks: true})}
		p.queues[slot], m.queue, p.lineUp = q, q, append(p.lineUp, q)
	}
	return q
}

func (p *Planner) addTask(books store.TaskBooks) *task {
	record, q := books.Record, p.queueOf(books.Member)
	u := p.gangs[record.Gang]
	if u == nil {
		u = &unit{turn: turn{record.Priority, cmp.Or(record.Gang, record.Seq)}, queue: q, kind: kindOf(record), gang: record.Gang != 0}
		if u.tasks = u.one[:0]; u.gang {
			p.gangs[record.Gang] = u
		}
	}
	t := &u.oldest
	if t.unit != nil {
		t = new(task)
	}
	*t = task{TaskBooks: books, unit: u, demand: p.demands.acquire(record.Shape, q)}
	t.Hold = nil
	u.tasks, u.unsorted = append(u.tasks, t), len(u.tasks) > 0
	u.ask.Add(t.demand.plain())
	if len(u.tasks) == 1 {
		q.add(u)
	}
	q.tasks++
	p.waiting[record.Seq] = t
	return t
}

func (p *Planner) removeTask(t *task) {
	u, q := t.unit, t.unit.queue
	p.setHold(t, nil)
	// A whole gang is removed from its end, which keeps this search short.
	i := len(u.tasks) - 1
	for u.tasks[i] != t {
		i--
	}
	u.tasks, u.couldFitAsOf = slices.Delete(u.tasks, i, i+1), 0
	u.ask.Sub(t.demand.plain())
	if len(u.tasks) == 0 {
		q.remove(u)
		delete(p.gangs, t.Record.Gang)
	}
	if q.tasks--; q.tasks == 0 {
		delete(p.queues, t.Member)
		// After a rebuild, the slot may belong to another member, whose queue is not linked yet either.
		p.members[t.Member].queue = nil
	}
	p.demands.release(t.demand)
	delete(p.waiting, t.Record.Seq)
}

// sortTasks puts the hardest to place first, which gives a gang its best chance.
func (u *unit) sortTasks() {
	slices.SortFunc(u.tasks, func(a, b *task) int {
		x, y := &a.demand.size, &b.demand.size
		return cmp.Or(
			cmp.Compare(len(b.Record.Shape.Constraints), len(a.Record.Shape.Constraints)),
			cmp.Compare(y.GPUs(), x.GPUs()), cmp.Compare(y.CPUs(), x.CPUs()), cmp.Compare(y.Mem(), x.Mem()),
			cmp.Compare(a.Record.Seq, b.Record.Seq),
		)
	})
	u.unsorted = false
}

func (q *queue) add(u *unit) {
	key := groupKey{u.tasks[0].Record.Shape, u.priority, u.kind, u.tasks[0].Record.Gang}
	g := q.groups[key]
	if g == nil {
		g = &group{key: key}
		q.groups[key] = g
	}
	i, present := len(g.units), false
	if i > 0 && g.units[i-1].seq >= u.seq {
		i, present = slices.BinarySearchFunc(g.units, u.seq, func(other *unit, seq uint64) int { return cmp.Compare(other.seq, seq) })
	}
	if i == 0 {
		if g.live > 0 {
			q.heads.Delete(head{turn: g.units[0].turn})
		}
		q.heads.Set(head{u.turn, u})
		q.noteFirst()
	}
	if present {
		g.units[i] = u
	} else {
		g.units = slices.Insert(g.units, i, u)
	}
	u.group = g
	g.live++
}

func (q *queue) remove(u *unit) {
	g := u.group
	gone := func(u *unit) bool { return u.group == nil }
	u.group = nil
	if g.live--; g.units[0] == u {
		q.heads.Delete(head{turn: u.turn})
		for len(g.units) > 0 && gone(g.units[0]) {
			g.units[0], g.units = nil, g.units[1:]
		}
		if g.live == 0 {
			delete(q.groups, g.key)
		} else {
			q.heads.Set(head{g.units[0].turn, g.units[0]})
		}
		q.noteFirst()
	} else if g.live < len(g.units)/2 {
		g.units = slices.DeleteFunc(g.units, gone)
	}
}

func (q *queue) noteFirst() {
	first, _ := q.heads.Min()
	q.first = first.unit
}

// setHold gives a task a hold in the view, or takes its hold away.
func (p *Planner) setHold(t *task, hold *store.Hold) {
	u, old := t.unit, t.Hold
	if t.Hold = hold; old == hold || old != nil && hold != nil && old.Agent == hold.Agent && old.Claim == hold.Claim {
		return
	}
	if old != nil {
		a := t.held
		t.held, t.missingAsOf = nil, 0
		i := slices.Index(a.holders, u)
		a.holders = slices.Delete(a.holders, i, i+1)
		u.holds--
		p.changed(a)
	}
	if hold != nil {
		u.holds++
	}
	p.fileHolder(u, u.holds > 0 && (hold == nil && u.claims || hold != nil && hold.Claim))
	if hold != nil {
		a := p.agents[hold.Agent.Slot()]
		a.holders, t.held = append(a.holders, u), a
		p.changed(a)
	}
	// What is withheld or claimed bears on everyone's headroom.
	if p.hasQuota {
		p.epoch++
	}
}

// fileHolder keeps a unit in the lists that suit its holds.
func (p *Planner) fileHolder(u *unit, claims bool) {
	q := u.queue
	i, listed := slices.BinarySearchFunc(p.holders, u.seq, func(other *unit, seq uint64) int { return cmp.Compare(other.seq, seq) })
	if listed && u.holds == 0 {
		p.holders = slices.Delete(p.holders, i, i+1)
	} else if !listed && u.holds > 0 {
		p.holders = slices.Insert(p.holders, i, u)
	}
	if claims && !u.claims {
		q.remove(u)
	} else if !claims && u.claims {
		q.add(u)
	}
	if u.claims = claims; u.holds > 0 && !claims {
		q.holder = u
	} else if q.holder == u {
		q.holder = nil
	}
}
