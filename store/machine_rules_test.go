package store

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot/allot/internal/resources"
)

// This file has what the machine checks of rules, gangs, devices and models. It works from the records alone.

// checkTasks reports a task that has just been given a disabled device, or a time limit that a rule forbids.
func (m *machine) checkTasks(s *State) error {
	for _, entry := range s.tasks.Items() {
		t := entry.task.record
		old, known := m.known[t.Seq]
		m.known[t.Seq] = t
		if known && old.User != t.User {
			m.seen["user changed"]++
		}
		if a := entry.task.agent; a != nil && slices.ContainsFunc(t.Grant.GPUIndices, func(i int) bool { return slices.Contains(a.record.DisabledGPUs, i) }) {
			m.seen["on a disabled GPU"]++
			if !known || old.AgentID == "" {
				return fmt.Errorf("the task %q was given the GPUs %v, and %v are disabled", t.ID, t.Grant.GPUIndices, a.record.DisabledGPUs)
			}
		}
		if !known || old.TimeLimit != t.TimeLimit {
			if err := m.checkRuledLimit(s, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *machine) checkRuledLimit(s *State, t *Task) error {
	for role := t.Role; role != ""; role = resources.ParentOf(role) {
		most := s.settingsOf(role).Rules.MaxTimeLimit
		if most == 0 {
			continue
		}
		m.seen["limit ruled"]++
		if t.TimeLimit == 0 || t.TimeLimit > most {
			return fmt.Errorf("the task %q was given the limit %v, and %q allows %v", t.ID, t.TimeLimit, role, most)
		}
	}
	return nil
}

// checkGangs reports a gang whose priorities differ, or that goes on although it should end together.
func (m *machine) checkGangs(s *State) error {
	failed, priorities := map[uint64]bool{}, map[uint64]int{}
	for _, t := range m.known {
		failed[t.Gang] = failed[t.Gang] || t.EndTogether && (t.State == TaskFailed || t.State == TaskLost)
	}
	for _, entry := range s.tasks.Items() {
		t := entry.task.record
		if t.Reason == ReasonGangMemberEnded {
			m.seen["gang stopped"]++
		}
		if t.Gang == 0 || t.State.Ended() {
			continue
		}
		if failed[t.Gang] && t.State != TaskKilling {
			return fmt.Errorf("the task %q is %s, although one of its gang has failed", t.ID, t.State)
		}
		if other, ok := priorities[t.Gang]; ok && other != t.Priority {
			return fmt.Errorf("the task %q has the priority %d, and another of its gang %d", t.ID, t.Priority, other)
		}
		priorities[t.Gang] = t.Priority
		if t.Priority != 0 {
			m.seen["gang reprioritised"]++
		}
	}
	return nil
}

// checkCapacity counts the GPUs device by device, in all and for the model X.
func (m *machine) checkCapacity(s *State) error {
	const name = "gpus@X"
	var all, ofX, custom resources.Quantity
	isCustom := false
	for _, a := range s.agents.Values() {
		own := a.record.Resources.Scalars().Get(name)
		isCustom = isCustom || own > 0
		if len(a.out.Reserved) > 0 {
			m.seen["reserved GPU disabled"]++
		}
		if a.record.Unreachable {
			continue
		}
		all, custom = all+countingGPUs(a), custom+own
		if a.record.Attributes[resources.ModelAttribute] == "X" {
			ofX += countingGPUs(a)
		}
	}
	switch isNamed := slices.ContainsFunc(s.roles.Values(), func(r *role) bool { return settingsName(r.settings, name) }); {
	case !isNamed:
		ofX = 0
	case isCustom:
		ofX = 0
		m.seen["model is custom"]++
	case s.root.consumed().Get(name) > 0:
		m.seen["model in use"]++
	}
	if got := s.capacity(); got.GPUs() != all || got.Get(name) != cmp.Or(custom, ofX) {
		return fmt.Errorf("the cluster has %v, want %v gpus and %v %s", got, all, cmp.Or(custom, ofX), name)
	}
	return nil
}

// countingGPUs returns an agent's devices, without those that are disabled and have no task.
func countingGPUs(a *agent) resources.Quantity {
	gpus := a.record.Resources.GPUs()
	for _, i := range a.record.DisabledGPUs {
		if !slices.ContainsFunc(a.tasks, func(t *task) bool { return slices.Contains(t.record.Grant.GPUIndices, i) }) {
			gpus -= resources.One
		}
	}
	return gpus
}

func settingsName(r *RoleSettings, name string) bool {
	_, limited := r.Limits.Get(name)
	_, limitedPerUser := r.Rules.LimitsPerUser.Get(name)
	return limited || limitedPerUser || r.Guarantees.Get(name) > 0
}
