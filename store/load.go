package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/storage"
)

// records is all that is stored of a state.
type records struct {
	epoch      epochRecord
	agents     []*Agent
	roles      []*RoleSettings
	frameworks []*Framework
	tasks      []*Task // by Seq
	commands   []*commandRecord
	readings   []*reading
	pasts      []*pastRecord
	pastDays   []time.Time

	decoding json.Options
}

// options decodes each distinct amount of resources once. They are most of the work of a load, and few differ.
func (rs *records) options() json.Options {
	const maxRemembered = 1 << 16
	if rs.decoding != nil {
		return rs.decoding
	}
	seen := map[string]resources.Resources{}
	rs.decoding = json.JoinOptions(recordOptions, json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, into *resources.Resources) (err error) {
		var known bool
		*into, known = seen[string(text)]
		if known {
			return nil
		}
		err = json.Unmarshal(text, into)
		if len(seen) < maxRemembered {
			seen[string(text)] = *into
		}
		return err
	})))
	return rs.decoding
}

func (rs *records) decode(key string, value []byte) error {
	var into record
	switch kind, rest, _ := strings.Cut(key, "/"); kind {
	case epochKind:
		into = &rs.epoch
	case agentKind:
		into = appendNew(&rs.agents)
	case roleKind:
		into = appendNew(&rs.roles)
	case frameworkKind:
		into = appendNew(&rs.frameworks)
	case taskKind:
		into = appendNew(&rs.tasks)
	case commandKind:
		into = appendNew(&rs.commands)
	case meterKind:
		into = appendNew(&rs.readings)
	case pastKind:
		into = appendNew(&rs.pasts)
	case usageKind:
		// Past days stay on disk until someone asks for them.
		past, err := time.Parse(time.DateOnly, rest)
		rs.pastDays = append(rs.pastDays, past)
		if err != nil {
			return fmt.Errorf("%w: the record %.80q has no date", storage.ErrDamaged, key)
		}
		return nil
	default:
		return fmt.Errorf("%w: the record %.80q is of no known kind", storage.ErrDamaged, key)
	}
	if err := json.Unmarshal(value, into, rs.options()); err != nil {
		return fmt.Errorf("%w: the record %.80q: %w", storage.ErrDamaged, key, err)
	}
	if into.key() != key {
		return fmt.Errorf("%w: the record %.80q is stored as %.80q", storage.ErrDamaged, into.key(), key)
	}
	return nil
}

func appendNew[R Agent | RoleSettings | Framework | Task | commandRecord | reading | pastRecord](list *[]*R) *R {
	*list = append(*list, new(R))
	return (*list)[len(*list)-1]
}

// restore builds the state that the records describe. It queues only what the options no longer let it keep,
// and the rest of any removal.
func (rs *records) restore(options Options, now time.Time) (*State, error) {
	s := NewState(options, now)
	// The clock keeps epochs apart even when an old backup is restored.
	s.epoch = max(rs.epoch.Epoch+1, uint64(max(now.UnixMilli(), 0)))
	s.durable = true
	rs.restoreMeters(&s.meters)
	s.restorePasts(rs.pasts)
	for _, a := range rs.agents {
		if err := cmp.Or(a.check(), checkDisabledGPUs(a)); err != nil {
			return nil, damaged(a, err)
		}
		s.linkAgent(a)
	}
	for _, r := range rs.roles {
		if err := CheckRole(r.Role); err != nil {
			return nil, damaged(r, err)
		}
		s.linkSettings(r)
	}
	s.followModels()
	sizeGangs(rs.tasks)
	if err := attachCommands(rs.tasks, rs.commands); err != nil {
		return nil, err
	}
	for _, record := range rs.frameworks {
		if f := s.linkFramework(record); f.isCompleted() {
			s.completed = append(s.completed, f)
		}
		s.seq = max(s.seq, record.CompletedSeq)
	}
	for _, t := range rs.tasks {
		if err := s.restoreTask(t); err != nil {
			return nil, damaged(t, err)
		}
	}
	s.disableDevices()
	s.linkAllDependencies()
	s.restoreHistory()
	s.endRestoringPasts(rs.pasts)
	s.meters.paused = false
	s.closeDays()
	s.finishRemovals()
	s.doChores()
	s.saveSums()
	s.wake()
	return s, nil
}

func (rs *records) restoreMeters(ms *meters) {
	ms.paused, ms.pastDays = true, rs.pastDays
	for _, r := range rs.readings {
		ms.byAccount[r.Account] = &meter{reading: *r}
		// The readings were all taken on one day, since midnight starts each afresh.
		ms.today = r.AsOf.Truncate(day)
	}
	// A clock that has been set back must not reopen a stored day.
	if len(rs.readings) == 0 && len(rs.pastDays) > 0 {
		ms.today = slices.MaxFunc(rs.pastDays, time.Time.Compare).Add(day)
	}
}

func damaged(r record, err error) error {
	return fmt.Errorf("%w: the record %.80q: %w", storage.ErrDamaged, r.key(), err)
}

func (s *State) restoreTask(t *Task) error {
	f, err := s.keptFramework(t.FrameworkID)
	err = cmp.Or(err, t.State.Check(), CheckRole(t.Role))
	if err != nil {
		return err
	}
	if _, twice := f.tasks.Get(t.ID); twice || t.Shape == nil || f.isCompleted() && !t.State.Ended() {
		return fmt.Errorf("it does not fit in with the framework %q", t.FrameworkID)
	}
	if t.Gang != 0 && !t.State.Ended() && (t.Gang > t.Seq || t.Seq-t.Gang >= maxGangTasks) {
		return fmt.Errorf("it cannot be of the gang %d", t.Gang)
	}
	if t.HoldsResources() {
		if a, ok := s.agents.Get(t.AgentID); !ok || !namesItsDevices(&t.Grant) || !a.free.Has(&t.Grant) {
			return fmt.Errorf("the agent %q has no room for it", t.AgentID)
		}
	}
	s.seq = max(s.seq, t.Seq, t.EndedSeq)
	s.linkTask(f, t)
	return nil
}

func (s *State) restoreHistory() {
	for _, f := range s.frameworks.Values() {
		slices.SortFunc(f.ended, func(a, b *task) int { return cmp.Compare(a.record.EndedSeq, b.record.EndedSeq) })
		s.trimTasks(f, s.options.MaxCompletedTasksPerFramework)
	}
	slices.SortFunc(s.completed, func(a, b *framework) int { return cmp.Compare(a.record.CompletedSeq, b.record.CompletedSeq) })
	s.trimFrameworks()
}
