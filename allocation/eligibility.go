package allocation

import (
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// The checks in this file are the only ones: runs act on their answers, and explanations report them.

// code names a reason for which something is not granted.
type code string

const (
	codeNoAgents     code = "no_agents"
	codeTooLarge     code = "too_large"
	codeFragmented   code = "fragmented"
	codeClusterFull  code = "cluster_full"
	codeQuotaLimit   code = "quota_limit"
	codeHeadroom     code = "guarantee_headroom"
	codeReserved     code = "reserved_for_other_role"
	codeConstraint   code = "constraint"
	codeGPUFilter    code = "gpu_filter"
	codeRegion       code = "region"
	codeWhitelist    code = "whitelist"
	codeMaintenance  code = "maintenance"
	codeBelowMinimum code = "below_minimum"
	codeDeclined     code = "declined"
	codeSuppressed   code = "suppressed"
	codeInactive     code = "inactive"
	codeHeld         code = "held_for_other_task"
	codeGang         code = "gang"
	codeBehind       code = "behind_in_fair_order"
)

// obstacle is why something cannot be granted. The zero value is no obstacle.
type obstacle struct {
	code     code
	resource string
}

func (o obstacle) blocks() bool { return o.code != "" }

// admits checks whether a member with these terms may use an agent at all.
func (p *Planner) admits(t *terms, a *agent) code {
	switch region := a.Record.Domain.Region; {
	case t.constraints.Unmet(a.Record) != nil:
		return codeConstraint
	case region != "" && p.options.Region != "" && region != p.options.Region && !t.anyRegion:
		return codeRegion
	case a.Closed == store.ClosedForMaintenance:
		return codeMaintenance
	case a.Closed == store.ClosedByWhitelist:
		return codeWhitelist
	case !a.Open:
		return codeInactive
	}
	return ""
}

// admitsTask checks whether tasks of a demand may use an agent at all.
func (p *Planner) admitsTask(d *demand, a *agent) code {
	if d.shape.Constraints.Unmet(a.Record) != nil {
		return codeConstraint
	}
	return p.admits(&d.terms, a)
}

// usableWhole returns the wholly free devices of a pool, less those that other roles' reservations need.
func usableWhole(pool *resources.Pool, role string) resources.Quantity {
	whole := pool.Devices.Whole()
	for i := range pool.Resources.Reserved {
		if part := &pool.Resources.Reserved[i]; !part.Serves(role) {
			whole -= part.Bundle.Scalars.GPUs() / resources.One * resources.One
		}
	}
	return max(whole, 0)
}

// fitsDevices reports whether a pool has devices for so many GPUs of a role.
func fitsDevices(pool *resources.Pool, role string, gpus resources.Quantity) bool {
	return gpus == 0 || gpus <= pool.Devices.Remainder() || gpus <= usableWhole(pool, role)
}

// fits reports whether a task of the demand fits a pool.
func (d *demand) fits(pool *resources.Pool) bool {
	_, ok := d.shape.Request.Take(&pool.Resources, d.reservedTo)
	return ok && fitsDevices(pool, d.reservedTo, d.size.GPUs())
}

// grant returns what a task of the demand would take from a pool, if it fits.
func (d *demand) grant(pool *resources.Pool) (resources.Grant, bool) {
	got, ok := d.shape.Request.Take(&pool.Resources, d.reservedTo)
	if !ok || !fitsDevices(pool, d.reservedTo, d.size.GPUs()) {
		return resources.Grant{}, false
	}
	return resources.Grant{Resources: got, GPUIndices: pool.Devices.Pick(d.size.GPUs())}, true
}

// checkTask returns what a task of the demand would be granted on an agent now, or why nothing. It leaves holds to the caller.
func (p *Planner) checkTask(d *demand, a *agent, al *allowance) (resources.Grant, obstacle) {
	if code := p.admitsTask(d, a); code != "" {
		return resources.Grant{}, obstacle{code: code}
	}
	grant, ok := d.grant(&a.Free)
	if !ok {
		return grant, obstacle{code: codeClusterFull}
	}
	return grant, al.permits(grant.Resources.Unreserved.Scalars, a.useOf(grant.GPUIndices))
}

// useOf returns what a grant on the given devices would do to them.
func (a *agent) useOf(indices []int) deviceUse {
	switch {
	case len(indices) == 0 || a.Free.Devices[indices[0]] == resources.One:
		return opensDevices
	case a.gpus.devices[indices[0]] == resources.One:
		return pinsDevice
	}
	return sharesDevice
}

// checkOffer fills in what a member would be offered of an agent now, or says why nothing.
func (p *Planner) checkOffer(m *member, a *agent, al *allowance, offer *resources.Grant) code {
	if code := p.admits(&m.terms, a); code != "" {
		return code
	}
	if len(a.Free.Devices) > 0 && !m.takesGPUs {
		return codeGPUFilter
	}
	free := &a.Free.Resources
	*offer = resources.Grant{Resources: resources.Resources{Unreserved: free.Unreserved, Reserved: free.ReservedFor(m.reservedTo)}}
	plain := &offer.Resources.Unreserved.Scalars
	al.room.Cut(plain)
	withinRoom := plain.GPUs()
	al.headroom.Cut(plain)
	if len(a.Free.Devices) > 0 {
		trimGPUs(offer, a, m.reservedTo, al, withinRoom)
	}
	switch {
	case !m.minimum.MetBy(&offer.Resources):
		return codeBelowMinimum
	case len(a.Filters) > 0 && a.Filters.Hiding(m.record.Slot(), &offer.Resources) != nil:
		return codeDeclined
	}
	return ""
}

// trimGPUs cuts an offer's GPUs to what one task could use: whole devices, or
// else one fraction. withinRoom is its unreserved GPUs before headroom cut them.
func trimGPUs(offer *resources.Grant, a *agent, role string, al *allowance, withinRoom resources.Quantity) {
	plain, pool := &offer.Resources.Unreserved.Scalars, &a.Free
	allowed, whole := offer.Resources.GPUs(), usableWhole(pool, role)
	reserved := allowed - plain.GPUs()
	gpus := min(allowed/resources.One*resources.One, whole)
	if gpus == 0 {
		gpus = min(reserved+min(withinRoom, al.mostGPUs(sharesDevice)), pool.Devices.Remainder())
		if a.useOf(pool.Devices.Pick(gpus)) == pinsDevice && gpus > reserved+al.mostGPUs(pinsDevice) {
			gpus = 0
		}
		var fraction resources.Scalars
		if fraction.SetGPUs(plain.GPUs()); whole > 0 && !al.permits(fraction, a.useOf(pool.Devices.Pick(allowed))).blocks() {
			gpus = max(gpus, allowed)
		}
	}
	offer.GPUIndices = pool.Devices.Pick(gpus)
	plain.SetGPUs(max(gpus-reserved, 0))
	for _, part := range offer.Resources.Reserved {
		var excess resources.Bundle
		excess.Scalars.SetGPUs(min(part.Bundle.Scalars.GPUs(), max(reserved-gpus, 0)))
		reserved -= excess.Scalars.GPUs()
		offer.Resources = offer.Resources.Minus(resources.ReservedTo(part.Role, excess))
	}
}

func kindOf(t *store.Task) grantKind {
	if t.Preemptible {
		return kindPreemptible
	}
	return kindTask
}
