package store

import (
	"strings"
	"testing"
	"time"
)

func TestCheckNoticesBrokenBooks(t *testing.T) {
	one := scalars("cpus:0.001")
	type books struct {
		*State
		a *agent
		f *framework
		t *task
		m *member
	}
	for _, c := range []struct {
		want  string
		spoil func(books)
	}{
		{"total is not the sum", func(b books) { b.total.Add(one) }},
		{"count of offers, filters or holds", func(b books) { b.holds++ }},
		{"count of offers, filters or holds", func(b books) { b.offers++ }},
		{"count of tasks", func(b books) { b.tasks.Delete(b.t.indexed()) }},
		{"is over-committed", func(b books) { b.t.record.Grant.Resources.Unreserved.Scalars.Add(scalars("cpus:9")) }},
		{"is over-committed", func(b books) { b.a.offers[0].GPUIndices = b.t.record.Grant.GPUIndices }},
		{"devices do not match", func(b books) { b.t.record.Grant.GPUIndices = nil }},
		{"do not add up to its resources", func(b books) { b.a.free.Resources.Unreserved.Scalars.Sub(one) }},
		{"do not add up to its resources", func(b books) { b.a.free.Devices[0]++ }},
		{"task of another agent", func(b books) { b.t.record.AgentID = "b" }},
		{"offer that should be gone", func(b books) { b.a.record.Active = false }},
		{"offers that it cannot use", func(b books) { b.f.record.Mode = ModeTasks }},
		{"count of offers", func(b books) { b.f.offers.open++ }},
		{"history is off", func(b books) { b.f.ended = append(b.f.ended, b.t) }},
		{"state does not match its place", func(b books) { b.t.record.State = TaskPending }},
		{"usage in eng/ml", func(b books) { b.m.Offered.Add(one) }},
		{"role/eng: its usage", func(b books) { b.m.role.parent.Allocated.Sub(one) }},
		{"role/eng: its consumption", func(b books) { b.m.role.parent.lent.Add(one) }},
		{"own members do not add up", func(b books) { b.m.role.filters++ }},
		{"children do not add up", func(b books) { b.root.childGuarantees.Add(one) }},
		{"reservation that its role does not know", func(b books) { b.role("ops").reservations-- }},
		{"usage by type", func(b books) { b.m.role.ownByType[1].Add(one) }},
		{"tasks that are not theirs", func(b books) { b.gangs[b.t.record.Seq+100] = &gang{live: 1} }},
		{"GPUs by model", func(b books) { b.models.total.SetGPUs(1) }},
		{"what rules count", func(b books) { b.t.member.granted.SetGPUs(77) }},
		{"under the wrong user", func(b books) { b.t.member.user = &user{} }},
		{"not listed in its gang", func(b books) { b.t.record.Gang = b.t.record.Seq }},
		{"user is not its framework's", func(b books) { b.t.record.User = "ben" }},
		{"user ana is not the sum", func(b books) { b.m.user.held.Add(one) }},
		{"under the wrong model", func(b books) { b.a.model = "gpus@T4" }},
		{"is over-committed", func(b books) { b.a.record.DisabledGPUs = b.a.offers[0].GPUIndices }},
		{"past use in eng/ml does not follow", func(b books) { b.m.past.Own.InUse.Add(one) }},
		{"role/eng: its past use does not follow", func(b books) { b.m.role.parent.past.Subtree.InUse.Add(one) }},
		{"kept for nothing", func(b books) { b.role("stray") }},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := NewState(timedOptions(testHalfLife), time.Unix(1e9, 0))
			check(addAgent(s, "a", "cpus:8;gpus:2;cpus(ops):1"))
			check(addFramework(s, "f", ModeOffers, "eng/ml"))
			must(s.UpdateFramework("f", FrameworkPatch{User: new("ana")}))
			launch(s, "eng/ml", "t", "cpus:1;gpus:1")
			offer(s, "eng/ml", "cpus:1;gpus:1")
			check(s.Check())
			launched := must(s.task("f", "t"))
			c.spoil(books{s, launched.agent, launched.member.framework, launched, launched.member})
			if err := s.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
