package policy

import (
	"fmt"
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

func TestMixHasTheCommonestSizes(t *testing.T) {
	sizes := map[string]*ShapeCount{}
	for i := range 200 {
		sizes[fmt.Sprintf("%03d", i)] = &ShapeCount{cpus(resources.Quantity(i)), 1 + i/2}
	}
	mix := Mix(sizes)
	if len(mix) != mixSize {
		t.Fatalf("got %d sizes", len(mix))
	}
	// Each two are as common as each other, and go by key.
	for i, size := range mix {
		if want := resources.Quantity((199-i)^1) * resources.One; size.Scalars.CPUs() != want {
			t.Errorf("size %d has %v cpus, want %v", i, size.Scalars.CPUs(), want)
		}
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
