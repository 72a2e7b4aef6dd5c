package allocation

import "slices"

// A hold lasts only while it is its task's turn. This file has the ways in which it gives way.

// outranks reports whether it is u's turn rather than holder's, so that the hold gives way.
//
// Draining an agent lowers the shares of those who ran there. If that alone
// let them back on, a large task could starve, so u is charged with what the hold has gathered.
func (p *Planner) outranks(u, holder *unit) bool {
	if u.queue == holder.queue {
		return u.compare(holder.turn) < 0
	}
	var gathered shift
	for _, t := range holder.tasks {
		if a := t.held; a != nil {
			gathered.more = gathered.more.Plus(a.Free.Resources.Scalars().Min(t.demand.size))
		}
	}
	return p.hasLess(u.queue.member, &gathered, holder.queue.member, &shift{})
}

// mayTakeOver reports whether an agent is held, without a claim, by a unit that u outranks.
func (p *Planner) mayTakeOver(u *unit, a *agent) bool {
	return a.isHeld() && !a.isClaimed() && !a.cooling && p.outranks(u, a.holders[0])
}

// placeOnHeld places a single task on an agent that another holds, if that hold has to give way to it.
func (r *run) placeOnHeld(u *unit) bool {
	if len(r.holders) == 0 || u.gang || u.queue.holdDecided {
		return false
	}
	if holder := u.queue.holder; holder != nil && r.outranks(u, holder) && slices.ContainsFunc(holder.tasks, func(t *task) bool { return r.placeInstead(u, t.held) }) {
		return true
	}
	// Those who come later have less right, so a hold that withstands one challenger is safe for the pass.
	known := r.heldThatFit(u.tasks[0].demand)
	for i := 0; i < len(known.held); {
		if a := known.held[i]; a.stoodIn == r.pass || !r.givesWay(a, u) {
			a.stoodIn = r.pass
			known.held = slices.Delete(known.held, i, i+1)
		} else if i++; r.placeInstead(u, a) {
			return true
		}
	}
	return false
}

func (r *run) givesWay(a *agent, u *unit) bool {
	if !a.isHeld() || a.isClaimed() || a.cooling || a.holders[0].queue == u.queue {
		return false
	}
	return r.outranks(u, a.holders[0])
}

// placeInstead places a single task on a held agent and ends that hold, if the task can run there.
func (r *run) placeInstead(u *unit, a *agent) bool {
	t, al := u.tasks[0], r.allowance(u.queue.member.role, u.kind, a.withheld)
	grant, why := r.checkTask(t.demand, a, &al)
	if why.blocks() {
		return false
	}
	r.release(a.holders[0], true)
	mark := len(r.journal)
	var ar arrangement
	r.assign(t, a, grant, &ar)
	r.journal = r.journal[:mark]
	r.commit(u, &ar)
	return true
}

func (r *run) heldThatFit(d *demand) *lessons {
	known := r.lessons(d)
	if !known.heldKnown {
		known.heldKnown = true
		for _, holder := range r.holders {
			for _, t := range holder.tasks {
				if a := t.held; a != nil && a.stoodIn != r.pass && d.fits(&a.Free) {
					known.held = append(known.held, a)
				}
			}
		}
	}
	return known
}
