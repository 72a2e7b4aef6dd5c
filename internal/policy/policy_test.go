package policy

import (
	"slices"
	"testing"
	"time"

	"github.com/allot/allot/internal/resources"
)

func cpus(n resources.Quantity) resources.Scalars {
	return resources.Scalars{}.With(resources.CPUs, n*resources.One)
}

func TestIdle(t *testing.T) {
	for _, c := range []struct {
		conduct         Conduct
		hasOffers, idle bool
		review          time.Duration
	}{
		{Declining, false, true, time.Minute},
		{Silent, true, true, time.Minute},
		{Silent, false, false, 0},
		{Wanting, true, false, time.Second},
	} {
		if idle, review := Idle(c.conduct, c.hasOffers); idle != c.idle || review != c.review {
			t.Errorf("%+v: got %v until %v", c, idle, review)
		}
	}
}

func TestMixAddsUpEqualSizes(t *testing.T) {
	mix := Mix(slices.Values([]ShapeCount{{cpus(1), 2}, {cpus(2), 3}, {cpus(1), 2}}))
	if len(mix) != 2 || mix[0].Tasks != 4 || mix[0].Scalars.CPUs() != resources.One {
		t.Errorf("got %v", mix)
	}
}

func TestAQuotaRescindsJustEnough(t *testing.T) {
	four := cpus(4)
	offers := []Offer{{"other", &four}, {"a/x", &four}, {"a", &four}, {"other", &four}}
	limited := Quota{Role: "a", Limits: resources.Limits{}.With(resources.CPUs, 5*resources.One), Consumed: cpus(8)}
	if got := OffersToRescind(limited, slices.All(offers)); !slices.Equal(got, []int{1}) {
		t.Errorf("a limit rescinds %v", got)
	}
	guaranteed := Quota{Role: "a", Guarantees: cpus(11), Consumed: cpus(8)}
	if got := OffersToRescind(guaranteed, slices.All(offers)); !slices.Equal(got, []int{0}) {
		t.Errorf("a guarantee rescinds %v", got)
	}
}
