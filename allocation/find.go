package allocation

import (
	"slices"
	"time"

	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// checkTask returns what a task of the demand would be granted on an agent now, or why
// nothing. Runs and explanations both ask it.
func (c *cluster) checkTask(who *holds.Asker, d *fit.Demand, a *fit.Agent) (resources.Grant, verdict.Obstacle) {
	if code := c.rulesOut(who, d, a); code != "" {
		return resources.Grant{}, verdict.Obstacle{Code: code}
	}
	grant, ok := d.Grant(&a.Free)
	if !ok {
		return grant, verdict.Obstacle{Code: verdict.ClusterFull}
	}
	room := c.holds.Room(who, a, &a.Free)
	if room != &a.Free {
		grant, ok = d.Grant(room)
	}
	switch {
	case !ok:
		return grant, verdict.Obstacle{Code: verdict.Held}
	case !c.quota.InUse():
		return grant, verdict.Obstacle{}
	}
	al := c.allowanceOn(who, a, room)
	return grant, al.Check(&grant.Resources, c.quota.UseOf(a.Slot, grant.GPUIndices))
}

// rulesOut says why a task of the demand may not use an agent, however much is free there.
func (c *cluster) rulesOut(who *holds.Asker, d *fit.Demand, a *fit.Agent) verdict.Code {
	switch code := d.RulesOut(a); {
	case code != "":
		return code
	case !who.Has(a):
		return verdict.Constraint
	case c.holds.Closes(a, time.Time{}, who.Limit):
		return verdict.Maintenance
	}
	return ""
}

// allowance returns what quota, and the holds on it, let an asker have now on the agents of a model.
func (c *cluster) allowance(who *holds.Asker, model string) quota.Allowance {
	return c.allowanceWith(who, model, nil)
}

// allowanceOn is [cluster.allowance] for a grant out of the room that holds leave the asker on an agent.
func (c *cluster) allowanceOn(who *holds.Asker, a *fit.Agent, room *resources.Pool) quota.Allowance {
	// What holds withhold is headroom only for those who may have it.
	if withheld := c.quota.WithheldOn(a.Slot); withheld != nil && room == &a.Free && !c.holds.IsHolder(who.Unit, a) {
		return c.allowanceWith(who, a.Model, withheld)
	}
	return c.allowanceWith(who, a.Model, nil)
}

func (c *cluster) allowanceWith(who *holds.Asker, model string, passed *resources.Scalars) quota.Allowance {
	if !c.quota.InUse() {
		return quota.Allowance{}
	}
	own := c.holds.WithheldFor(who)
	if passed != nil {
		own.Add(passed)
	}
	al := c.quota.Allowance(c.quota.Member(who.Member), who.Kind(), model, &own)
	c.holds.Gate(who, &al)
	return al
}

// spot is where a task can be placed.
type spot struct {
	agent *fit.Agent
	grant resources.Grant
}

// find returns where a task is best placed as things stand: on the agent that it holds, on
// the best open one, or on one that is held for another. Its agent is nil if there is none.
func (ar *arrangement) find(t *queue.Task) (found spot) {
	c, d := ar.c, t.Demand
	if ar.settlesOn(c.holds.AgentOf(t), t, &found) || c.holds.HasClaim(t.Unit) {
		return found
	}
	if ar.isOverLimit(d) {
		return found
	}
	best := c.index.Best(d, ar.Choice)
	if ar.settlesOn(best, t, &found) {
		return found
	}
	if best != nil && found.agent == nil && ar.settlesOn(ar.findCheaper(d), t, &found) || ar.Claiming {
		return found
	}
	held, size := c.holds.Agents(), d.Size.Vector()
	for i := c.holds.NextWith(&size, ar.nextHeld); i < len(held) && !ar.settlesOn(held[i], t, &found); i = c.holds.NextWith(&size, i+1) {
		if found.agent == nil && !c.exhaustive {
			ar.nextHeld = i + 1
		}
	}
	return found
}

// isOverLimit reports whether a task is over a limit on whichever agent, which saves the search for one.
func (ar *arrangement) isOverLimit(d *fit.Demand) bool {
	if !ar.c.quota.InUse() || d.Terms.ReservedTo != "" || ar.c.exhaustive {
		return false
	}
	return !new(ar.c.quota.Member(ar.Member).Unused()).Contains(new(d.Unreserved().Vector()))
}

// settlesOn notes an agent in found if a task can be placed there, and reports whether to look no further.
// A task without a limit might run into any maintenance window, so it looks on for an agent without one.
func (ar *arrangement) settlesOn(a *fit.Agent, t *queue.Task, found *spot) bool {
	if a == nil {
		return false
	}
	grant, why := ar.check(t, a)
	if why.IsQuota() && !ar.why.IsQuota() {
		ar.why = why
	}
	settled := !why.Blocks() && (ar.Limit > 0 || a.Record.Maintenance == nil)
	if settled || !why.Blocks() && found.agent == nil {
		*found = spot{a, grant}
	}
	return settled
}

// check is [cluster.checkTask] for a task of the unit, with what has been booked so far.
func (ar *arrangement) check(t *queue.Task, a *fit.Agent) (resources.Grant, verdict.Obstacle) {
	return ar.c.checkTask(&ar.Asker, t.Demand, a)
}

// findCheaper looks for an agent on which a task costs less quota, or other quota, than on the best one, where it was refused.
func (ar *arrangement) findCheaper(d *fit.Demand) *fit.Agent {
	byModel := len(ar.c.mirror.Models) > 0 && d.Size.GPUs() > 0
	if !byModel && !d.MayCostLess() {
		return nil
	}
	c, who, cheapest := ar.c, ar.Asker, quota.OpensDevices
	if d.Size.GPUs()%resources.One != 0 {
		cheapest = quota.SharesDevice
	}
	models := c.modelsWhere(func(model string) bool {
		return d.Terms.ReservedTo != "" || !new(c.allowance(&who, model)).Check(&d.Shape.Request.Resources, cheapest).Blocks()
	})
	choice := fit.Choice{Group: who.Group, Models: models, Permit: func(a *fit.Agent) bool {
		if !byModel && len(a.Free.Resources.Reserved) == 0 && a.Free.Devices.Remainder() == 0 {
			return false
		}
		_, why := c.checkTask(&who, d, a)
		return !why.Blocks()
	}}
	if len(models) == 0 {
		return nil
	}
	return c.index.Best(d, choice)
}

// modelsWhere returns those that pass a test, of the models that quotas name and the empty one, which is all others. It is never nil.
func (c *cluster) modelsWhere(passes func(model string) bool) []string {
	return slices.DeleteFunc(append([]string{""}, c.mirror.Models...), func(model string) bool { return !passes(model) })
}
