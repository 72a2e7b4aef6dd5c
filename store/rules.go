package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/allot/allot/internal/resources"
)

// Rules are the house rules of a role's subtree. A zero field sets none. A framework without a user counts as a user of its own.
type Rules struct {
	// DefaultTimeLimit is given to a task that has no limit. That of the nearest role applies.
	DefaultTimeLimit time.Duration `json:"default_time_limit_ns,omitzero"`
	MaxTimeLimit     time.Duration `json:"max_time_limit_ns,omitzero"`
	// LimitsPerUser bounds the tasks and offers of each user, reserved or not.
	LimitsPerUser          resources.Limits `json:"limits_per_user,omitzero"`
	MaxWaitingTasksPerUser int              `json:"max_waiting_tasks_per_user,omitzero"`
}

// IsZero reports whether no rule is set.
func (r Rules) IsZero() bool {
	return r.DefaultTimeLimit == 0 && r.MaxTimeLimit == 0 && r.LimitsPerUser.IsZero() && r.MaxWaitingTasksPerUser == 0
}

// RulesChange changes the rules of one role. A nil field stays as it is.
type RulesChange struct {
	Role                           string
	DefaultTimeLimit, MaxTimeLimit *time.Duration
	LimitsPerUser                  *resources.Limits
	MaxWaitingTasksPerUser         *int
}

// Rules returns the settings of a role that has rules.
func (s *State) Rules(role string) (*RoleSettings, error) {
	if settings := s.settingsOf(role); !settings.Rules.IsZero() {
		return &settings, nil
	}
	return nil, notFound("rule for the role", role)
}

// AllRules returns one page of the roles that have rules, and the cursor of the next.
func (s *State) AllRules(page Page) ([]*RoleSettings, string) {
	return collect(&s.roles, page, func(r *role) (*RoleSettings, bool) { return r.settings, !r.settings.Rules.IsZero() })
}

// RemoveRules clears a role's rules.
func (s *State) RemoveRules(role string) error {
	settings, err := s.Rules(role)
	if err == nil {
		settings.Rules = Rules{}
		s.commitRules([]*RoleSettings{settings})
	}
	return err
}

// SetRules makes all the changes or none. The tasks that are there already stay as they are.
func (s *State) SetRules(changes []RulesChange) ([]*RoleSettings, error) {
	seen, after := roleSet{}, make([]*RoleSettings, len(changes))
	for i, c := range changes {
		after[i] = new(s.settingsOf(c.Role))
		rules := &after[i].Rules
		assign(&rules.DefaultTimeLimit, c.DefaultTimeLimit)
		assign(&rules.MaxTimeLimit, c.MaxTimeLimit)
		assign(&rules.LimitsPerUser, c.LimitsPerUser)
		assign(&rules.MaxWaitingTasksPerUser, c.MaxWaitingTasksPerUser)
		if err := cmp.Or(seen.add(c.Role), rules.check()); err != nil {
			return nil, atItem(i, err)
		}
	}
	if err := s.admitSettings(after); err != nil {
		return nil, err
	}
	s.commitRules(after)
	return after, nil
}

func (r *Rules) check() error {
	switch _, limitsPorts := r.LimitsPerUser.Get(resources.Ports); {
	case limitsPorts:
		return invalid("limits_per_user.ports", portsHaveNoQuota)
	case r.DefaultTimeLimit < 0:
		return invalid("default_time_limit_seconds", "cannot be negative")
	case r.MaxTimeLimit < 0:
		return invalid("max_time_limit_seconds", "cannot be negative")
	case r.MaxWaitingTasksPerUser < 0:
		return invalid("max_waiting_tasks_per_user", "cannot be negative")
	case r.MaxTimeLimit > 0 && r.DefaultTimeLimit > r.MaxTimeLimit:
		return invalid("default_time_limit_seconds", fmt.Sprintf("%s is above the role's max_time_limit_seconds of %s", inSeconds(r.DefaultTimeLimit), inSeconds(r.MaxTimeLimit)))
	}
	return nil
}

func inSeconds(d time.Duration) string {
	return fmt.Sprintf("%s (%v)", strconv.FormatFloat(d.Seconds(), 'f', -1, 64), d)
}

func (s *State) commitRules(all []*RoleSettings) {
	for _, settings := range all {
		s.linkSettings(settings)
		s.commitSettings(settings)
	}
	// A mirror follows what a member consumes only while a rule needs that.
	for slot := range s.changes.members.entries {
		s.changes.members.touch(slot)
	}
}

// ruledTimeLimit returns the limit that a task of the role gets if it asks for the given one. Zero is none.
func (r *role) ruledTimeLimit(asked time.Duration) (time.Duration, error) {
	limit, strictest := asked, r.strictestOnTime()
	for ; r != nil; r = r.parent {
		limit = cmp.Or(limit, r.settings.Rules.DefaultTimeLimit)
	}
	if strictest == nil {
		return limit, nil
	}
	most := strictest.Rules.MaxTimeLimit
	if asked > most {
		return 0, invalid("time_limit_seconds", fmt.Sprintf("%s is above the rule max_time_limit_seconds of the role %q, which is %s",
			inSeconds(asked), strictest.Role, inSeconds(most)))
	}
	return min(cmp.Or(limit, most), most), nil
}

// liftedTimeLimit returns the limit of a placed task from which the given one is removed.
// A default could be shorter than the task has run, and would end what was meant to go on.
func (r *role) liftedTimeLimit(old time.Duration) time.Duration {
	if strictest := r.strictestOnTime(); strictest != nil {
		return max(old, strictest.Rules.MaxTimeLimit)
	}
	return 0
}

// strictestOnTime returns the settings with the lowest maximum time limit from r upward, or nil.
func (r *role) strictestOnTime() (strictest *RoleSettings) {
	for ; r != nil; r = r.parent {
		if most := r.settings.Rules.MaxTimeLimit; most > 0 && (strictest == nil || most < strictest.Rules.MaxTimeLimit) {
			strictest = r.settings
		}
	}
	return strictest
}

// checkWaitingPerUser refuses more waiting tasks of a framework than the rules allow. added counts them by role.
func (s *State) checkWaitingPerUser(f *framework, added map[*role]int) error {
	byRule := map[*role]int{}
	for own, tasks := range added {
		for r := own; r != nil; r = r.parent {
			if r.settings.Rules.MaxWaitingTasksPerUser > 0 {
				byRule[r] += tasks
			}
		}
	}
	for _, r := range slices.SortedFunc(maps.Keys(byRule), func(a, b *role) int { return cmp.Compare(a.name(), b.name()) }) {
		waiting := 0
		for m := range s.membersOfUser(f, r) {
			waiting += m.PendingTasks
		}
		if most := r.settings.Rules.MaxWaitingTasksPerUser; waiting+byRule[r] > most {
			remedy := "submit more when some are placed"
			if byRule[r] > most {
				remedy = "submit fewer at once"
			}
			return conflict(fmt.Sprintf("%s has %d waiting tasks under the role %q, and %d more would break its rule max_waiting_tasks_per_user, which is %d; %s",
				f.record.Who(), waiting, r.name(), byRule[r], most, remedy))
		}
	}
	return nil
}

// checkLimitsPerUser refuses to launch more for a member than the rules leave its user.
func (s *State) checkLimitsPerUser(own *member, more resources.Scalars) error {
	for r := own.role; r != nil; r = r.parent {
		limits := &r.settings.Rules.LimitsPerUser
		if limits.IsZero() {
			continue
		}
		var used resources.Scalars
		for m := range s.membersOfUser(own.framework, r) {
			used.Add(&m.granted)
		}
		if name, over := limits.Exceeded(new(used.Plus(more).Only(more))); over {
			limit, _ := limits.Get(name)
			return conflict(fmt.Sprintf("%s has %v %s under the role %q, and %v more would break its rule limits_per_user, which is %v",
				own.framework.record.Who(), used.Get(name), name, r.name(), more.Get(name), limit))
		}
	}
	return nil
}
