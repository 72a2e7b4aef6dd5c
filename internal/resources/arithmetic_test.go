package resources

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for fresh cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// model is resources in the plainest form: an amount for each scalar, and One for each port or seat.
type model map[cell]Quantity

type cell struct{ role, name, member string }

var (
	scalarNames = []string{CPUs, Mem, GPUs, "asic", "fpga"}
	modelRoles  = []string{Unreserved, "eng", "eng/ml", "ops"}
)

func modelOf(r Resources) model {
	m := model{}
	for _, part := range append([]Reservation{{Unreserved, r.Unreserved}}, r.Reserved...) {
		for name, q := range part.Bundle.Scalars.All() {
			m[cell{part.Role, name, ""}] = q
		}
		for _, it := range part.Bundle.Items {
			for _, span := range it.Ranges() {
				for n := span.Begin; n <= span.End; n++ {
					m[cell{part.Role, it.Name, fmt.Sprint("[", n, "]")}] = One
				}
			}
			for _, member := range it.Set() {
				m[cell{part.Role, it.Name, "{" + member + "}"}] = One
			}
		}
	}
	return m
}

// resources builds the one canonical value of the model.
func (m model) resources() (r Resources) {
	for c, q := range m {
		value := c.member
		if value == "" {
			value = q.String()
		}
		r.Add(new(must(fromText(fmt.Sprintf("%s(%s):%s", c.name, c.role, value)))))
	}
	return r
}

func (m model) combine(o model, op func(x, y Quantity) Quantity) model {
	out := model{}
	for _, c := range slices.Concat(slices.Collect(maps.Keys(m)), slices.Collect(maps.Keys(o))) {
		if q := op(m[c], o[c]); q > 0 {
			out[c] = q
			if c.member != "" {
				out[c] = One
			}
		}
	}
	return out
}

func drawModel(t *rapid.T, roles ...string) model {
	m := model{}
	for range rapid.IntRange(0, 24).Draw(t, "cells") {
		role := rapid.SampledFrom(roles).Draw(t, "role")
		switch n := rapid.IntRange(0, 9).Draw(t, "n"); rapid.IntRange(0, 2).Draw(t, "kind") {
		case 0:
			m[cell{role, rapid.SampledFrom(scalarNames).Draw(t, "name"), ""}] = Quantity(n+1) * 100
		case 1:
			m[cell{role, Ports, fmt.Sprint("[", n, "]")}] = One
		default:
			m[cell{role, "seats", fmt.Sprint("{", n%4, "}")}] = One
		}
	}
	return m
}

func wantModel(t *rapid.T, what string, got Resources, want model) {
	if canonical := want.resources(); !maps.Equal(modelOf(got), want) || !got.Equal(&canonical) {
		t.Fatalf("%s: got %v, want %v", what, got, canonical)
	}
}

func TestArithmeticMatchesTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		roles := modelRoles[:rapid.IntRange(1, len(modelRoles)).Draw(t, "roles")]
		ma, mb := drawModel(t, roles...), drawModel(t, roles...)
		a, b := ma.resources(), mb.resources()
		sum, twice := a, a
		sum.Add(&b)
		twice.Add(&a)
		wantModel(t, "sum", sum, ma.combine(mb, func(x, y Quantity) Quantity { return x + y }))
		wantModel(t, "difference", a.Minus(b), ma.combine(mb, func(x, y Quantity) Quantity { return x - y }))
		both := ma.combine(mb, func(x, y Quantity) Quantity { return min(x, y) })
		if len(roles) == 1 {
			wantModel(t, "intersection", Resources{Unreserved: a.Unreserved.Intersect(b.Unreserved)}, both)
		}
		same := maps.Equal(ma, mb)
		got := []bool{a.Contains(&b), a.Overlaps(&b), a.Equal(&b), slices.Equal(a.AppendKey(nil), b.AppendKey(nil)), a.IsZero(), sum.Contains(&b)}
		if want := []bool{maps.Equal(both, mb), len(both) > 0, same, same, len(ma) == 0, true}; !slices.Equal(got, want) {
			t.Fatalf("contains, overlaps, equal, same key, zero, sum contains: got %v, want %v", got, want)
		}
		a.Whole()
		wantModel(t, "the first input afterwards", a, ma)
		wantModel(t, "the second input afterwards", b, mb)
	})
}

func TestDrawGrantsWhatTheRoleMayUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mFree, mWant := drawModel(t, modelRoles...), drawModel(t, Unreserved)
		free, request := mFree.resources(), Request{Resources: mWant.resources()}
		role := rapid.SampledFrom(modelRoles).Draw(t, "role")
		usable := Resources{Unreserved: free.Unreserved}
		for _, part := range free.Reserved {
			if strings.HasPrefix(role+"/", part.Role+"/") {
				usable.Unreserved.Add(&part.Bundle)
			}
		}
		got, missing := request.Draw(&free, role)
		wantModel(t, "granted", Resources{Unreserved: got.Whole()}, mWant.combine(modelOf(usable), lesser))
		wantModel(t, "missing", Resources{Unreserved: missing}, mWant.combine(modelOf(usable), minus))
		if _, fits := request.Take(&free, role); fits != missing.IsZero() || !free.Contains(&got) {
			t.Fatalf("fits is %v, with %v granted and %v missing", fits, got, missing)
		}
		wantModel(t, "free afterwards", free, mFree)
		wantModel(t, "the request afterwards", request.Resources, mWant)
	})
}

func TestDrawOrder(t *testing.T) {
	free := must(fromText("cpus:4;cpus(eng):1;cpus(eng/ml):1;cpus(ops):9;ports:[1,5-9];seats:{b,a}"))
	for _, c := range []struct {
		request       string
		exact         bool
		want, missing string
	}{
		{"cpus:1.5", false, "cpus(eng/ml):1;cpus(eng):0.5", "nothing"},
		{"cpus:1;cpus(eng):2", true, "cpus:1;cpus(eng):1", "cpus:1"},
		{"ports:3;seats:1", false, "ports:[1,5-6];seats:{a}", "nothing"},
		{"seats:3", false, "seats:{a,b}", "seats:1"},
		{"seats:0.5", false, "", "seats:0.5"},
	} {
		request := Request{must(fromText(c.request)), c.exact}
		if got, missing := request.Draw(&free, "eng/ml"); !got.Equal(new(must(fromText(c.want)))) || missing.String() != c.missing {
			t.Errorf("%+v: got %v, missing %v", c, got, missing)
		}
	}
}

func drawLimits(t *rapid.T) (l Limits) {
	for _, name := range scalarNames {
		if q := rapid.IntRange(-3, 6).Draw(t, name); q >= 0 {
			l = l.With(name, Quantity(q)*100)
		}
	}
	return l
}

func TestLimitsWorkNameByName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, other, s := drawLimits(t), drawLimits(t), drawModel(t, Unreserved).resources().Unreserved.Scalars
		lowered, raised, tightened, cut := l, l, l, s
		lowered.Sub(&s)
		raised.Raise(&s)
		tightened.Tighten(&other)
		l.Cut(&cut)
		allowed := true
		for _, name := range scalarNames {
			at := func(l Limits) Quantity {
				q, _ := l.Get(name)
				return q
			}
			q, left := s.Get(name), unlimited
			if at(l) != unlimited {
				left = max(at(l)-q, 0)
			}
			got := []Quantity{at(lowered), at(raised), at(tightened), cut.Get(name)}
			if want := []Quantity{left, max(at(l), q), min(at(l), at(other)), min(at(l), q)}; !slices.Equal(got, want) {
				t.Fatalf("%s lowered, raised, tightened and cut: got %v, want %v", name, got, want)
			}
			allowed = allowed && q <= at(l)
		}
		if l.Allows(&s) != allowed {
			t.Fatalf("allowed should be %v", allowed)
		}
	})
}

func TestDominantIsExactForHugeSums(t *testing.T) {
	total := Scalars{}.With(CPUs, maxSum).With("fpga", maxSum-1)
	held := Scalars{}.With(CPUs, maxSum/2).With("fpga", maxSum/2).With(Mem, One)
	if part, whole := held.Dominant(&total); part != maxSum/2 || whole != maxSum-1 {
		t.Errorf("got %d/%d", part, whole)
	}
}

func TestDevices(t *testing.T) {
	free := Devices{600, One, 300, One, 0}
	for gpus, want := range map[Quantity][]int{0: nil, 300: {2}, 301: {0}, 601: {1}, 2 * One: {1, 3}, 3 * One: nil} {
		got := free.Pick(gpus)
		taken := free.Take(got, gpus)
		if !slices.Equal(got, want) || !free.Has(got, gpus) || !slices.Equal(taken.Return(got, gpus), free) {
			t.Errorf("%v gpus: got %v, which leaves %v; want %v", gpus, got, taken, want)
		}
		if got != nil && taken.Has(got, gpus) {
			t.Errorf("%v gpus fit twice on %v", gpus, got)
		}
	}
}
