package allocation

import (
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// checkTask returns what a task of the demand would be granted on an agent now, or
// why nothing. Runs and explanations both ask it. It leaves holds to the caller.
func (c *cluster) checkTask(d *fit.Demand, a *fit.Agent, al *quota.Allowance) (resources.Grant, verdict.Obstacle) {
	if code := d.RulesOut(a); code != "" {
		return resources.Grant{}, verdict.Obstacle{Code: code}
	}
	grant, ok := d.Grant(&a.Free)
	if !ok {
		return grant, verdict.Obstacle{Code: verdict.ClusterFull}
	}
	return grant, al.Check(grant.Resources.Unreserved.Scalars, c.quota.UseOf(a.Slot, grant.GPUIndices))
}

// check is [cluster.checkTask] for a task of the unit, with what has been booked so far.
func (ar *arrangement) check(t *queue.Task, a *fit.Agent) (resources.Grant, verdict.Obstacle) {
	al := ar.allowance()
	return ar.c.checkTask(t.Demand, a, &al)
}

// allowance returns what quota lets the unit's role have now.
func (ar *arrangement) allowance() quota.Allowance {
	c, u := ar.c, ar.unit
	if !c.quota.InUse() {
		return quota.Allowance{}
	}
	role := c.roleOf(u.Member())
	if ar.claiming {
		return c.quota.Allowance(role, u.Kind, c.quota.Withheld())
	}
	var own resources.Scalars
	if c.holds.Of(u) != nil {
		var last *fit.Agent
		for _, t := range u.Tasks {
			// Tasks of a gang that hold the same agent are next to each other.
			if a := c.holds.AgentOf(t); a != last && a != nil && c.quota.WithheldOn(a.Slot) != nil {
				own.Add(c.quota.WithheldOn(a.Slot))
				last = a
			}
		}
	}
	return c.quota.Allowance(role, u.Kind, &own)
}

// find returns the agent on which a task is best placed as things stand, or nil. One that it holds goes first.
func (ar *arrangement) find(t *queue.Task) (*fit.Agent, resources.Grant) {
	c, d := ar.c, t.Demand
	held := c.holds.AgentOf(t)
	var best *fit.Agent
	if !c.holds.HasClaim(t.Unit) {
		best = c.index.Best(d)
	}
	if best == nil && (held == nil || !d.Fits(&held.Free)) {
		return nil, resources.Grant{}
	}
	al := ar.allowance()
	for _, a := range []*fit.Agent{held, best} {
		if a == nil {
			continue
		}
		if grant, why := c.checkTask(d, a, &al); !why.Blocks() {
			return a, grant
		}
	}
	if best != nil && d.MayCostLess() {
		return c.findDiscounted(d, al)
	}
	return nil, resources.Grant{}
}

// findDiscounted looks for an agent on which a task costs less quota than on the best one, where it was refused.
func (c *cluster) findDiscounted(d *fit.Demand, al quota.Allowance) (*fit.Agent, resources.Grant) {
	if d.Terms.ReservedTo == "" && al.Check(*d.Unreserved(), quota.SharesDevice).Blocks() {
		return nil, resources.Grant{}
	}
	a := c.index.BestDiscounted(d, func(a *fit.Agent) bool {
		_, why := c.checkTask(d, a, &al)
		return !why.Blocks()
	})
	if a == nil {
		return nil, resources.Grant{}
	}
	grant, _ := c.checkTask(d, a, &al)
	return a, grant
}
