package store

import (
	"fmt"
	"math"
	"testing/synctest"
	"time"
)

// This file has what the machine checks of deadlines and past use.

// sleep stops at each timer on the way, so that the plain averages see every change in use.
func (m *machine) sleep(span time.Duration) {
	for end := time.Now().Add(span); time.Now().Before(end); synctest.Wait() {
		step := time.Until(end)
		m.store.Peek(func(s *State) {
			if due := s.NextDue(); !due.IsZero() {
				step = min(step, time.Until(due))
			}
			m.averageOver(s, step)
		})
		time.Sleep(step)
	}
	m.store.Advance()
}

// averageOver moves every role's plain average on, whether or not the role exists.
func (m *machine) averageOver(s *State, span time.Duration) {
	if m.options.UsageHalfLife == 0 {
		return
	}
	kept := math.Pow(0.5, span.Hours()/m.options.UsageHalfLife.Hours())
	for name := range m.pastCPUs {
		m.pastCPUs[name] *= kept
	}
	for _, r := range s.roles.Values() {
		m.pastCPUs[r.name()] += r.Allocated.CPUs().Float() * (1 - kept)
	}
}

// checkPasts reports a role whose past use is not its plain average, and a member's entry that has outlived it.
func (m *machine) checkPasts(s *State) error {
	for _, r := range s.roles.Values() {
		got, want := new(s.pastUse(r)).CPUs().Float(), m.pastCPUs[r.name()]
		if math.Abs(got-want) > 0.000501 {
			return fmt.Errorf("the role %q has used %v cpus, want %v", r.name(), got, want)
		}
		if got > 0 {
			m.seen["remembered"]++
		}
	}
	for key, p := range s.pasts.byKey {
		if p.guess() > 0 {
			m.seen["guessed"]++
		}
		if err := checkOwnerOfPast(s, key, p); err != nil {
			return err
		}
	}
	return nil
}

func checkOwnerOfPast(s *State, key pastKey, p *past) error {
	if key.Framework != "" {
		if f, _ := s.frameworks.Get(key.Framework); f == nil || f.members[key.Role] == nil || f.members[key.Role].past != p {
			return fmt.Errorf("the past of %v belongs to no member", key)
		}
		return nil
	}
	r, exists := s.roles.Get(key.Role)
	exists = exists && (key.User == "" || r.users[key.User] != nil)
	if exists == p.expiry.isArmed() {
		return fmt.Errorf("whether %v exists is %v, and so is whether its past will expire", key, exists)
	}
	return nil
}

// checkDeadlines reports a task that runs on past its limit, or was stopped before it.
func (m *machine) checkDeadlines(s *State) error {
	for _, entry := range s.tasks.Items() {
		t := entry.task.record
		due := !t.Deadline().IsZero() && !t.Deadline().After(s.stamp())
		if t.Reason == ReasonTimeLimit {
			m.seen["timed out"]++
		}
		switch {
		case t.Reason == ReasonTimeLimit && !due:
			return fmt.Errorf("the task %q was stopped before its deadline %v", t.ID, t.Deadline())
		case due && t.HoldsResources() && (t.State != TaskKilling || t.KillAt.After(s.stamp().Add(m.options.TimeLimitGrace))):
			return fmt.Errorf("the task %q is %s until %v, past its deadline %v", t.ID, t.State, t.KillAt, t.Deadline())
		}
	}
	return nil
}
