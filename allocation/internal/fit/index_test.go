package fit

import (
	"fmt"
	"testing"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func cpus(n resources.Quantity) resources.Resources {
	return resources.Resources{Unreserved: resources.Bundle{Scalars: resources.Scalars{}.With(resources.CPUs, n*resources.One)}}
}

// indexOf returns an index of empty agents with so many cpus each, named m0, m1 and so on.
func indexOf(options Options, sizes ...resources.Quantity) *Index {
	m := &store.Mirror{}
	for slot, size := range sizes {
		record := &store.Agent{AgentSpec: store.AgentSpec{ID: fmt.Sprint("m", slot), Resources: cpus(size)}}
		m.Agents = append(m.Agents, store.AgentBooks{Record: record, Open: true, Free: resources.NewPool(record.Resources)})
		m.ChangedAgents = append(m.ChangedAgents, slot)
	}
	ix := NewIndex(m, options)
	ix.Sync()
	for _, a := range ix.Agents() {
		ix.Changed(a)
	}
	return ix
}

func TestBestPacksAmongTheGivenAgents(t *testing.T) {
	ix := indexOf(Options{Among: func(a *Agent) bool { return a.Record.ID != "m3" }}, 8, 2, 4, 3)
	d := NewDemand(&store.Shape{Request: resources.Request{Resources: cpus(3)}}, Terms{})
	var got []string
	for a := ix.Best(d, Choice{}); a != nil; a = ix.Best(d, Choice{}) {
		grant, _ := d.Grant(&a.Free)
		a.Free.Take(&grant)
		ix.Changed(a)
		got = append(got, a.Record.ID)
	}
	if fmt.Sprint(got) != "[m2 m0 m0]" {
		t.Errorf("tasks of 3 cpus went to %v", got)
	}
}
