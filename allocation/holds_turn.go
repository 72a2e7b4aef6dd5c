package allocation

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
		if a := p.heldBy(t); a != nil {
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
	entitled := r.stage == stageGuarantees
	if len(r.holders) == 0 || u.gang || !entitled && u.queue.holdDecided {
		return false
	}
	t := u.tasks[0]
	for _, a := range r.heldThatFit(t.demand) {
		if !a.isHeld() || a.isClaimed() || a.cooling || a.holders[0] == u {
			continue
		}
		holder := a.holders[0]
		if !r.outranks(u, holder) && (!entitled || holder.queue == u.queue || r.isEntitled(holder)) {
			continue
		}
		al := r.allowance(u.queue.member.role, u.kind, a.withheld)
		if grant, why := r.checkTask(t.demand, a, &al); !why.blocks() {
			r.release(holder, true)
			mark := len(r.journal)
			var ar arrangement
			r.assign(t, a, grant, &ar)
			r.journal = r.journal[:mark]
			r.commit(u, &ar)
			return true
		}
	}
	return false
}

func (r *run) heldThatFit(d *demand) []*agent {
	known := r.lessons(d)
	if !known.heldKnown {
		known.heldKnown = true
		for _, holder := range r.holders {
			for _, t := range holder.tasks {
				if a := r.heldBy(t); a != nil && d.fits(&a.Free) {
					known.held = append(known.held, a)
				}
			}
		}
	}
	return known.held
}
