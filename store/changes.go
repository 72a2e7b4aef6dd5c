package store

import "slices"

// A state keeps track of changes for two mirrors, so that questions about it need not wait for the one that plans.
type follower int

const (
	planning follower = iota
	asking
	followers
)

// table gives each entry a slot, and remembers which slots have changed.
type table[E agent | role | member | user] struct {
	entries []*E
	vacant  []int
	changed [followers]slotSet
}

type slotSet struct {
	slots []int
	has   []bool
}

func (set *slotSet) add(slot int) {
	if !set.has[slot] {
		set.has[slot] = true
		set.slots = append(set.slots, slot)
	}
}

func (t *table[E]) add(entry *E) (slot int) {
	if last := len(t.vacant) - 1; last >= 0 {
		slot, t.vacant = t.vacant[last], t.vacant[:last]
	} else {
		slot, t.entries = len(t.entries), append(t.entries, nil)
		for f := range followers {
			t.changed[f].has = append(t.changed[f].has, false)
		}
	}
	t.entries[slot] = entry
	t.touch(slot)
	return slot
}

func (t *table[E]) remove(slot int) {
	t.entries[slot] = nil
	t.vacant = append(t.vacant, slot)
	t.touch(slot)
}

func (t *table[E]) touch(slot int) {
	t.changed[planning].add(slot)
	t.changed[asking].add(slot)
}

// mirrorTable copies the slots of a table that have changed for a follower, or all of them, and returns which those were.
func mirrorTable[E agent | role | member | user, B AgentBooks | RoleBooks | MemberBooks | UserBooks](
	t *table[E], f follower, all bool, into *[]B, slots []int, copyBooks func(*E, *B),
) []int {
	*into = append(*into, make([]B, len(t.entries)-len(*into))...)
	changed := &t.changed[f]
	if all {
		slots = slices.Grow(slots[:0], len(t.entries))
		for slot := range t.entries {
			slots = append(slots, slot)
		}
	} else {
		slots = append(slots[:0], changed.slots...)
	}
	changed.slots = changed.slots[:0]
	for _, slot := range slots {
		changed.has[slot] = false
		if entry := t.entries[slot]; entry != nil {
			copyBooks(entry, &(*into)[slot])
		} else {
			clear((*into)[slot : slot+1])
		}
	}
	return slots
}

// changes is what has happened since the last syncs.
type changes struct {
	// mirrors has the ones that were synced last. Any other has missed some changes.
	mirrors [followers]*Mirror
	agents  table[agent]
	roles   table[role]
	members table[member]
	users   table[user]
	// tasks has those that joined or left the queue, or whose hold changed.
	tasks [followers]map[*task]struct{}
	// rules counts the changes that may void steps of a plan in flight. tightened is the last that may have left less headroom.
	rules, tightened uint64
	// onTrial says that changes void nothing, since they may be taken back.
	onTrial            bool
	loosened, released uint64
	plans              uint64
}

// maxUnread bounds the tasks that are kept for a mirror which nobody may ask again.
const maxUnread = 1 << 16

func (c *changes) touchTask(t *task) {
	if len(c.tasks[asking]) == maxUnread {
		c.mirrors[asking], c.tasks[asking] = nil, nil
	}
	for f := range followers {
		if c.mirrors[f] == nil {
			continue
		}
		if c.tasks[f] == nil {
			c.tasks[f] = map[*task]struct{}{}
		}
		c.tasks[f][t] = struct{}{}
	}
}

// showOffer marks what an offer has changed for the mirror that only asks. The one that planned it has it already.
func (c *changes) showOffer(o *Offer, m *member) {
	if c.mirrors[asking] == nil {
		return
	}
	c.agents.changed[asking].add(o.Agent.slot)
	c.members.changed[asking].add(o.Member.slot)
	if m.user != nil {
		c.users.changed[asking].add(m.user.slot)
	}
	for r := m.role; r != nil; r = r.parent {
		c.roles.changed[asking].add(r.slot)
	}
}

// bearOn voids the planned steps within a role, and within those above it whose limits it shares.
func (c *changes) bearOn(changed *role) {
	if c.onTrial {
		return
	}
	c.rules++
	for r := changed; r != nil; r = r.parent {
		if r == changed || !r.settings.Limits.IsZero() {
			r.changedAt = c.rules
		}
	}
}

// tighten voids the planned steps that take a resource of which anyone has a guarantee.
// An agent that goes needs none of this: the plan might as well have been applied just before.
func (c *changes) tighten() {
	if !c.onTrial {
		c.rules++
		c.tightened = c.rules
	}
}
