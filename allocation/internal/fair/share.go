package fair

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/allot/allot/internal/resources"
)

// unitWeight is the weight 1. Weights are whole billionths, so that shares compare exactly.
const unitWeight = 1_000_000_000

func fixedWeight(weight float64) uint64 { return uint64(math.Round(weight * unitWeight)) }

// DominantShare returns the largest part of shareable that usage has of any resource, divided by weight.
func DominantShare(usage, shareable *resources.Scalars, weight float64) float64 {
	part, whole := usage.Dominant(shareable)
	return float64(part) / (float64(whole) * weight)
}

// share is the fraction part / (whole * weight). In floating point, 3/10 at
// weight 3 would come before 1/10, and rounding would decide who goes first.
type share struct {
	part, whole, weight uint64
}

func shareOf(usage, shareable *resources.Scalars, weight uint64) share {
	part, whole := usage.Dominant(shareable)
	return share{uint64(part), uint64(whole), weight}
}

func (a *share) compare(b *share) int {
	if a.whole == b.whole && a.weight == b.weight {
		return cmp.Compare(a.part, b.part)
	}
	aHigh, aMiddle, aLow := multiply(a.part, b.whole, b.weight)
	bHigh, bMiddle, bLow := multiply(b.part, a.whole, a.weight)
	return cmp.Or(cmp.Compare(aHigh, bHigh), cmp.Compare(aMiddle, bMiddle), cmp.Compare(aLow, bLow))
}

// multiply returns the three words of x*y*z.
func multiply(x, y, z uint64) (high, middle, low uint64) {
	xyHigh, xyLow := bits.Mul64(x, y)
	carried, low := bits.Mul64(xyLow, z)
	high, middle = bits.Mul64(xyHigh, z)
	middle, carry := bits.Add64(middle, carried, 0)
	return high + carry, middle, low
}

// rank orders a node among its siblings.
type rank struct {
	share  share
	grants uint64
	name   string
}

func (a *rank) compare(b *rank) int {
	if c := a.share.compare(&b.share); c != 0 {
		return c
	}
	// Roles that decline every offer all stay at share zero. Without the count,
	// the first by name would be asked first in every run.
	if a.grants != b.grants {
		return cmp.Compare(a.grants, b.grants)
	}
	return cmp.Compare(a.name, b.name)
}
