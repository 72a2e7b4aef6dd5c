package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

func describeRecord(r record) string {
	return string(must(json.Marshal(r, recordOptions, json.Deterministic(true))))
}

// describeDurable lists all that a restart must keep: the records, and the sums that follow from them.
func describeDurable(s *State) string {
	var out strings.Builder
	for _, a := range s.agents.Values() {
		fmt.Fprintln(&out, describeRecord(a.record), a.record.Resources, a.allocated, a.out, a.model)
	}
	for _, r := range append(s.roles.Values(), s.root) {
		fmt.Fprintln(&out, describeRecord(r.settings), r.Allocated, r.Pending, r.PendingTasks, r.consumed(), r.lent, r.childGuarantees, s.roleStatus(r).Frameworks)
		for _, name := range slices.Sorted(maps.Keys(r.users)) {
			fmt.Fprintln(&out, "user", name, r.users[name].members)
		}
	}
	for _, f := range s.frameworks.Values() {
		fmt.Fprintln(&out, describeRecord(f.record), f.record.Minimum, f.status().Allocated)
		for _, t := range f.tasks.Values() {
			fmt.Fprintln(&out, describeRecord(t.record), t.record.Resources(), s.due(&t.killTimer).UnixNano())
		}
		for _, t := range f.ended {
			fmt.Fprintln(&out, "ended", t.record.ID)
		}
	}
	var pasts []string
	for _, p := range s.pasts.byKey {
		pasts = append(pasts, fmt.Sprintln(describeRecord(&p.pastRecord), p.Own.InUse, p.Subtree.InUse))
	}
	fmt.Fprintln(&out, slices.Sorted(slices.Values(pasts)))
	for _, f := range s.completed {
		fmt.Fprintln(&out, "completed", f.record.ID)
	}
	fmt.Fprintln(&out, s.total, s.models.counted, s.models.total, len(s.gangs), s.meters.pastDays, describeRecord(&DailyUsage{s.meters.today, sortUses(s.meters.uses(s.stamp()))}))
	return out.String()
}

// describeAll adds what lives in memory only.
func describeAll(s *State) string {
	var out strings.Builder
	for _, o := range s.openOffers() {
		fmt.Fprintln(&out, o.ID(), o.Resources)
	}
	for _, t := range append(s.timers.Items(), s.silences.Items()...) {
		fmt.Fprintln(&out, t.at, t.order)
	}
	fmt.Fprintln(&out, s.seq, s.filters, s.holds, s.wakeups, s.changes.rules, len(s.writes))
	return describeDurable(s) + out.String()
}

// describeMirror lists the slots of a mirror that are in use.
func describeMirror(m *Mirror) string {
	var out strings.Builder
	for _, b := range m.Agents {
		if b.Record != nil {
			fmt.Fprintf(&out, "%p %q %v %v %v %d", b.Record, b.Model, b.Open, b.Free, len(b.Offers), len(b.Filters))
			for _, t := range b.Yielding {
				fmt.Fprintf(&out, " %p", t.Record)
			}
			for _, t := range b.Tasks {
				fmt.Fprint(&out, " ", t.Record.ID, t.Record.User, t.Record.Priority, t.Record.Deadline(), t.Guess)
			}
			out.WriteByte('\n')
		}
	}
	for _, b := range m.Roles {
		if b.Record != nil {
			fmt.Fprintln(&out, describeRecord(b.Record), b.Parent, b.Held, b.OwnHeld, b.Consumed, b.Lent, b.Reserved, b.Grants, b.OwnGrants, b.HasReservations)
			fmt.Fprintln(&out, b.Past, b.OwnPast, b.Guess)
		}
	}
	for _, b := range m.Members {
		if b.Record != nil {
			fmt.Fprintf(&out, "%p %v %v %v %v %v\n", b.Record, b.Role, b.Held, b.Grants, b.Record.Active, b.Idle)
			fmt.Fprintln(&out, b.Past, b.Guess, b.User, b.Consumed)
		}
	}
	for slot, b := range m.Users {
		if b.Name != "" {
			fmt.Fprintln(&out, slot, b.Name, b.Role, b.Held, b.Grants, b.Past)
		}
	}
	fmt.Fprintln(&out, m.Total, m.Models, m.ModelTotal)
	return out.String()
}

// describeGrants lists who has what and who may have more, with nothing that tells a copy from its original.
func describeGrants(s *State) string {
	var out strings.Builder
	for _, a := range s.agents.Values() {
		fmt.Fprintln(&out, a.record.ID, a.record.slot, a.closure(), a.free, a.out, a.model, len(a.offers), len(a.filters), len(a.held))
	}
	for _, r := range append(s.roles.Values(), s.root) {
		fmt.Fprintln(&out, r.name(), r.sums, r.promised, s.pastUse(r), r.past.guess())
		for _, name := range slices.Sorted(maps.Keys(r.users)) {
			u := r.users[name]
			own, _ := u.past.averages()
			fmt.Fprintln(&out, name, u.members, u.held, u.grants, own)
		}
	}
	for _, f := range s.frameworks.Values() {
		fmt.Fprintln(&out, f.record.ID, f.isActive(), f.idle, f.status().Usage)
		for _, role := range slices.Sorted(maps.Keys(f.members)) {
			fmt.Fprintln(&out, role, f.members[role].granted, f.members[role].onOffer)
		}
	}
	fmt.Fprintln(&out, s.total, s.models.counted, s.models.total, len(s.gangs))
	return out.String()
}
