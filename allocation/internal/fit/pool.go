package fit

import "github.com/allot/allot/internal/resources"

// WholeGPUs returns the wholly free devices of a pool, less those that reservations for others than role need.
func WholeGPUs(pool *resources.Pool, role string) resources.Quantity {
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
	return gpus == 0 || gpus <= pool.Devices.Remainder() || gpus <= WholeGPUs(pool, role)
}

// suitsDevices reports whether a task finds the GPUs that it needs in a pool, and strands no others.
func (d *Demand) suitsDevices(pool *resources.Pool) bool {
	return fitsDevices(pool, d.Terms.ReservedTo, d.Size.GPUs()) && !d.Strands(pool)
}

// Strands reports whether a pool has the amounts for a task, but would be left with too little for its free GPUs.
func (d *Demand) Strands(pool *resources.Pool) bool {
	if d.keep.IsZero() {
		return false
	}
	free, _ := d.usable(pool)
	left := free.Minus(d.Size)
	return free.Contains(&d.Standard) && left.Copies(&d.keep) < int64(WholeGPUs(pool, d.Terms.ReservedTo)/resources.One)
}

// Fits reports whether a task of the demand fits a pool.
func (d *Demand) Fits(pool *resources.Pool) bool {
	if d.needsOnlyAmounts(pool) {
		return pool.Resources.Unreserved.Scalars.Contains(&d.Size)
	}
	// Without ranges, sets or reservations to draw on, too little is quick to see.
	if free := &pool.Resources; len(free.Reserved)+len(free.Unreserved.Items) == 0 && !free.Unreserved.Scalars.Contains(&d.Size) {
		return false
	}
	_, ok := d.Shape.Request.Take(&pool.Resources, d.Terms.ReservedTo)
	return ok && d.suitsDevices(pool)
}

// needsOnlyAmounts reports whether devices, ports and reservations play no part in fitting a pool, as is usual.
func (d *Demand) needsOnlyAmounts(pool *resources.Pool) bool {
	return d.onlyAmounts && len(pool.Resources.Reserved) == 0
}

// FitsUnreserved reports whether a task would fit a pool if nothing were reserved.
func (d *Demand) FitsUnreserved(pool resources.Pool) bool {
	pool.Resources = resources.Resources{Unreserved: pool.Resources.Whole()}
	request := resources.Request{Resources: resources.Resources{Unreserved: d.Shape.Request.Resources.Whole()}}
	_, ok := request.Take(&pool.Resources, "")
	return ok && fitsDevices(&pool, "", d.Size.GPUs())
}

// Grant returns what a task of the demand would take from a pool, if it fits.
func (d *Demand) Grant(pool *resources.Pool) (resources.Grant, bool) {
	got, ok := d.Shape.Request.Take(&pool.Resources, d.Terms.ReservedTo)
	if !ok || !d.suitsDevices(pool) {
		return resources.Grant{}, false
	}
	return resources.Grant{Resources: got, GPUIndices: pool.Devices.Pick(d.Size.GPUs())}, true
}

// usable returns the scalars of a pool that the demand may draw on, and whether any that it wants are reserved.
func (d *Demand) usable(pool *resources.Pool) (free resources.Scalars, reserved bool) {
	free = pool.Resources.Unreserved.Scalars
	for i := range pool.Resources.Reserved {
		if part := &pool.Resources.Reserved[i]; part.Serves(d.Terms.ReservedTo) {
			free.Add(&part.Bundle.Scalars)
			reserved = reserved || part.Bundle.Scalars.Overlaps(&d.Size)
		}
	}
	return free, reserved
}

// Missing measures how far a task is from fitting a pool: the part that is not free, summed over its resources.
func (d *Demand) Missing(pool *resources.Pool) float64 {
	if d.needsOnlyAmounts(pool) {
		return pool.Resources.Unreserved.Scalars.Lacking(&d.Size)
	}
	free, _ := d.usable(pool)
	free.SetGPUs(min(free.GPUs(), d.MostGPUs(pool)))
	return free.Lacking(&d.Size)
}

// MostGPUs returns the most GPUs of a pool that lie on devices as the demand needs them.
func (d *Demand) MostGPUs(pool *resources.Pool) resources.Quantity {
	whole := WholeGPUs(pool, d.Terms.ReservedTo)
	if d.Size.GPUs() < resources.One {
		return max(whole, pool.Devices.Remainder())
	}
	return whole
}

// Copies returns the most tasks of the demand that a pool could have room for.
func (d *Demand) Copies(pool *resources.Pool) int64 {
	if d.needsOnlyAmounts(pool) {
		return pool.Resources.Unreserved.Scalars.Copies(&d.Size)
	}
	if !d.Fits(pool) {
		return 0
	}
	free, _ := d.usable(pool)
	return free.Copies(&d.Standard)
}
