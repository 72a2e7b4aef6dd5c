package allocation

import (
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/holds"
	"github.com/allot/allot/allocation/internal/quota"
	"github.com/allot/allot/allocation/internal/verdict"
	"github.com/allot/allot/internal/resources"
)

// yieldsToOffers reports whether a hold gives way to the offers of a stage. It does only
// for guarantees, and only when what is not withheld cannot cover them.
func (c *cluster) yieldsToOffers(stage stage, a *fit.Agent) bool {
	h := c.holds.On(a)
	if h == nil || stage != stageGuarantees || h.Claim || c.isEntitled(h.Unit) {
		return false
	}
	short := c.quota.ShortForOffers()
	return short.Overlaps(&a.Free.Resources.Unreserved.Scalars)
}

// unbounded allows everything.
var unbounded quota.Allowance

// openTo returns what holds leave a member to be offered of an agent in a stage, and what quota does. That is good until the next call.
func (c *cluster) openTo(member int, stage stage, a *fit.Agent) (*resources.Pool, *quota.Allowance) {
	if !c.quota.InUse() && c.holds.Open(a) {
		return &a.Free, &unbounded
	}
	who := holds.Asker{Member: member}
	if c.yieldsToOffers(stage, a) {
		c.offered.allowance = c.allowance(&who, a.Model)
		return &a.Free, &c.offered.allowance
	}
	room := c.holds.Room(&who, a, &a.Free)
	c.offered.allowance = c.allowanceOn(&who, a, room)
	return room, &c.offered.allowance
}

// checkOffer fills in what a member would be offered of some room on an agent
// now, or says why nothing. Runs and explanations both ask it.
func (c *cluster) checkOffer(m *member, a *fit.Agent, room *resources.Pool, al *quota.Allowance, offer *resources.Grant) verdict.Code {
	if code := m.terms.RulesOut(a); code != "" {
		return code
	}
	if len(a.Free.Devices) > 0 && !m.takesGPUs {
		return verdict.GPUFilter
	}
	*offer = resources.Grant{Resources: m.terms.Usable(&room.Resources)}
	unreserved := &offer.Resources.Unreserved.Scalars
	withinLimit := unreserved.GPUs()
	if al != &unbounded {
		al.Cut(unreserved, &al.Limit)
		al.Cut(unreserved, &al.User)
		al.Cut(unreserved, &al.Held)
		withinLimit = unreserved.GPUs()
		al.Cut(unreserved, &al.Headroom)
	}
	if len(a.Free.Devices) > 0 {
		trimGPUs(offer, room, c.offerableGPUs(offer, a, room, m.terms.ReservedTo, al, withinLimit))
	}
	switch {
	case !m.minimum.MetBy(&offer.Resources):
		return verdict.BelowMinimum
	case len(a.Filters) > 0 && a.Filters.Hiding(m.record.Slot(), &offer.Resources) != nil:
		return verdict.Declined
	}
	return ""
}

// offerableGPUs returns how many of an offer's GPUs one task could use: whole devices, or
// else one fraction. withinLimit is its unreserved GPUs before headroom cut them.
func (c *cluster) offerableGPUs(
	offer *resources.Grant, a *fit.Agent, room *resources.Pool, role string, al *quota.Allowance, withinLimit resources.Quantity,
) resources.Quantity {
	allowed, whole := offer.Resources.GPUs(), fit.WholeGPUs(room, role)
	if gpus := min(allowed/resources.One*resources.One, whole); gpus > 0 {
		return gpus
	}
	useOf := func(gpus resources.Quantity) quota.DeviceUse { return c.quota.UseOf(a.Slot, room.Devices.Pick(gpus)) }
	var unreserved resources.Resources
	unreserved.Unreserved.Scalars.SetGPUs(offer.Resources.Unreserved.Scalars.GPUs())
	reserved := allowed - unreserved.GPUs()

	shared := min(reserved+min(withinLimit, al.MostGPUs(quota.SharesDevice)), room.Devices.Remainder())
	if useOf(shared) == quota.PinsDevice && shared > reserved+al.MostGPUs(quota.PinsDevice) {
		shared = 0
	}
	if whole > 0 && !al.Check(&unreserved, useOf(allowed)).Blocks() {
		return max(shared, allowed)
	}
	return shared
}

// trimGPUs leaves an offer so many GPUs, reserved ones first, and names their devices.
func trimGPUs(offer *resources.Grant, room *resources.Pool, gpus resources.Quantity) {
	unreserved := &offer.Resources.Unreserved.Scalars
	reserved := offer.Resources.GPUs() - unreserved.GPUs()
	offer.GPUIndices = room.Devices.Pick(gpus)
	unreserved.SetGPUs(max(gpus-reserved, 0))
	for _, part := range offer.Resources.Reserved {
		var excess resources.Bundle
		excess.Scalars.SetGPUs(min(part.Bundle.Scalars.GPUs(), max(reserved-gpus, 0)))
		reserved -= excess.Scalars.GPUs()
		offer.Resources = offer.Resources.Minus(resources.ReservedTo(part.Role, excess))
	}
}
