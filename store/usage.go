package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/resources"
)

const day = 24 * time.Hour

// UsageType is what kind of claim a task has on its resources.
type UsageType string

// UsageTypes lists the types: a task uses some reserved resource, or else is preemptible, or else is neither.
var UsageTypes = [...]UsageType{"dedicated", "free_pool", "quota"}

func (t *Task) typeIndex() int {
	switch {
	case len(t.Resources().Reserved) > 0:
		return 0
	case t.Preemptible:
		return 1
	}
	return 2
}

// UsageType returns the task's type.
func (t *Task) UsageType() UsageType { return UsageTypes[t.typeIndex()] }

// LiveTask is a task that has not ended.
type LiveTask struct {
	*Task
	// State is as the task's client sees it, and Agent is nil while it waits.
	State TaskState
	Agent *Agent
}

// LiveTasks returns the tasks that hold resources, and if asked, those that wait.
func (s *State) LiveTasks(waiting bool) []LiveTask {
	tasks := make([]LiveTask, 0, s.shapes.tasks)
	s.tasks.from("", func(t *task) bool {
		if t.agent != nil {
			tasks = append(tasks, LiveTask{t.record, t.state(), t.agent.record})
		} else if waiting && t.member != nil {
			tasks = append(tasks, LiveTask{t.record, TaskPending, nil})
		}
		return true
	})
	return tasks
}

// Account is what use is summed by.
type Account struct {
	Role      string    `json:"role"`
	Framework string    `json:"framework"`
	Type      UsageType `json:"type"`
	User      string    `json:"user,omitzero"`
	GPUModel  string    `json:"gpu_model,omitzero"`
}

// Use is the resource-seconds of one account within a day.
type Use struct {
	Account
	Seconds resources.Seconds `json:"resource_seconds"`
}

// DailyUsage is the record of one UTC day's use.
type DailyUsage struct {
	Day  time.Time `json:"day"`
	Uses []Use     `json:"uses"`
}

// reading is the record of an account's use today, up to the last time that its tasks
// changed. The tasks say what it has held since, so nothing is lost in a restart.
type reading struct {
	Use
	AsOf time.Time `json:"as_of"`
}

type meter struct {
	reading
	held    resources.Scalars
	unsaved bool
}

// meters sums use by day. Only today's sums are in memory.
type meters struct {
	byAccount map[Account]*meter
	unsaved   []*meter
	today     time.Time
	// pastDays lists the stored days, oldest first.
	pastDays []time.Time
	midnight timer
	// paused is set while a load puts tasks back, which is no change in use.
	paused bool
}

func (m *meter) advance(to time.Time) {
	if to.After(m.AsOf) {
		m.Seconds.Accrue(&m.held, to.Sub(m.AsOf))
		m.AsOf = to
	}
}

// meter follows a task's gaining or losing its resources. Only a durable state keeps a history.
func (s *State) meter(t *Task, sign sign) {
	if !s.durable {
		return
	}
	ms, account := &s.meters, Account{t.Role, t.FrameworkID, t.UsageType(), t.User, t.GPUModel}
	if !ms.paused {
		s.closeDays()
	}
	m := ms.byAccount[account]
	if m == nil {
		m = &meter{reading: reading{Use{Account: account}, s.stamp()}}
		// If the clock was set back over midnight, a reading from before today would reopen a stored day.
		m.advance(ms.today)
		ms.byAccount[account] = m
	}
	if !ms.paused {
		m.advance(s.stamp())
		ms.markUnsaved(m)
	}
	all := t.Grant.Resources.Scalars()
	sign.Apply(&m.held, &all)
}

func (ms *meters) markUnsaved(m *meter) {
	if !m.unsaved {
		m.unsaved = true
		ms.unsaved = append(ms.unsaved, m)
	}
}

// saveMeters queues the readings that have changed, once for however many tasks changed them.
func (s *State) saveMeters() {
	for _, m := range s.meters.unsaved {
		m.unsaved = false
		if s.meters.byAccount[m.Account] == m {
			s.save(new(m.reading))
		}
	}
	s.meters.unsaved = s.meters.unsaved[:0]
}

// closeDays stores each day that has ended, and waits for the next midnight.
func (s *State) closeDays() {
	ms := &s.meters
	if ms.midnight.isArmed() && s.stamp().Before(ms.today.Add(day)) {
		return
	}
	for ; len(ms.byAccount) > 0 && !ms.today.IsZero() && !s.stamp().Before(ms.today.Add(day)); ms.today = ms.today.Add(day) {
		s.closeDay()
	}
	if today := s.stamp().Truncate(day); today.After(ms.today) {
		ms.today = today
	}
	for len(ms.pastDays) > 0 && ms.pastDays[0].Before(s.oldestKeptDay()) {
		s.erase(&DailyUsage{Day: ms.pastDays[0]})
		ms.pastDays = ms.pastDays[1:]
	}
	s.arm(&ms.midnight, s.fromStamp(ms.today.Add(day)), s.closeDays)
}

func (s *State) oldestKeptDay() time.Time {
	return s.meters.today.AddDate(0, 0, -s.options.UsageRetentionDays)
}

func (s *State) closeDay() {
	ms := &s.meters
	end := ms.today.Add(day)
	s.save(&DailyUsage{ms.today, sortUses(ms.uses(end))})
	ms.pastDays = append(ms.pastDays, ms.today)
	for account, m := range ms.byAccount {
		m.advance(end)
		if m.held.IsZero() {
			delete(ms.byAccount, account)
			s.erase(new(m.reading))
		} else {
			m.Seconds = resources.Seconds{}
			ms.markUnsaved(m)
		}
	}
}

// uses returns today's sums up to the given time, in no order.
func (ms *meters) uses(until time.Time) (uses []Use) {
	for m := range maps.Values(ms.byAccount) {
		ahead := *m
		ahead.advance(until)
		if !ahead.Seconds.IsZero() {
			uses = append(uses, ahead.Use)
		}
	}
	return uses
}

func sortUses(uses []Use) []Use {
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(
			cmp.Compare(a.Role, b.Role), cmp.Compare(a.Framework, b.Framework), cmp.Compare(a.Type, b.Type),
			cmp.Compare(a.User, b.User), cmp.Compare(a.GPUModel, b.GPUModel),
		)
	})
	return uses
}

// UsageHistory calls visit with each day from one UTC date to another, both included, on which anything was used.
func (s *Store) UsageHistory(ctx context.Context, from, to time.Time, visit func(*DailyUsage)) error {
	s.Advance()
	var today DailyUsage
	var oldest time.Time
	if err := s.View(ctx, func(st *State) error {
		today, oldest = DailyUsage{st.meters.today, st.meters.uses(st.stamp())}, st.oldestKeptDay()
		return nil
	}); err != nil {
		return err
	}
	first, end := DailyUsage{Day: slices.MaxFunc([]time.Time{from, oldest}, time.Time.Compare)}, DailyUsage{Day: today.Day}
	if to.Before(today.Day) {
		end.Day = to.Add(day)
	}
	if err := s.storage.Range(ctx, first.key(), end.key(), func(_ string, value []byte) error {
		var past DailyUsage
		if err := json.Unmarshal(value, &past, recordOptions); err != nil {
			return err
		}
		visit(&past)
		return nil
	}); err != nil {
		return fmt.Errorf("%w: %w", refuse(ErrUnavailable, "past days cannot be read from storage; retry"), err)
	}
	if !today.Day.Before(from) && !today.Day.After(to) {
		sortUses(today.Uses)
		visit(&today)
	}
	return nil
}
