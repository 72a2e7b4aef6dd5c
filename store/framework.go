package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/allot/allot/internal/resources"
)

// Mode is how a framework gets resources.
type Mode string

const (
	// ModeOffers frameworks are sent offers, and launch tasks on them.
	ModeOffers Mode = "offers"
	// ModeTasks frameworks submit tasks, which Allot places.
	ModeTasks Mode = "tasks"
)

// The capabilities that have an effect.
const (
	CapabilityGPUs    = "GPU_RESOURCES"
	CapabilityRegions = "REGION_AWARE"
)

var capabilities = []string{
	CapabilityGPUs, CapabilityRegions, "MULTI_ROLE", "PARTITION_AWARE", "RESERVATION_REFINEMENT",
	"REVOCABLE_RESOURCES", "SHARED_RESOURCES", "TASK_KILLING_STATE",
}

const maxFrameworkRoles = 10_000

// FrameworkSpec is what a client says about itself.
type FrameworkSpec struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// User is the person whose framework it is, if anyone's.
	User            string      `json:"user,omitzero"`
	Roles           []string    `json:"roles"`
	Mode            Mode        `json:"mode"`
	SuppressedRoles []string    `json:"suppressed_roles,omitempty"`
	Capabilities    []string    `json:"capabilities,omitempty"`
	Constraints     Constraints `json:"constraints,omitempty"`
	// Minimum replaces the server's min_allocatable_resources, unless it is nil.
	Minimum *resources.Minimum `json:"minimum,omitzero"`
	// HeartbeatTimeout is how long the framework may be silent before it is inactive. Zero is for ever.
	HeartbeatTimeout time.Duration `json:"heartbeat_timeout_ns,omitzero"`
	// Owner is the principal that registered it, if the server has credentials. A retry need not match it.
	Owner string `json:"owner,omitzero"`
}

// Framework is the record of a client.
type Framework struct {
	FrameworkSpec
	Active       bool      `json:"active"`
	RegisteredAt time.Time `json:"registered_at"`
	CompletedAt  time.Time `json:"completed_at,omitzero"`
	// Silent says that it has missed its heartbeats.
	Silent bool `json:"silent,omitzero"`
	// Removing says that it has been deleted, and that its tasks are still being ended.
	Removing bool `json:"removing,omitzero"`
	// CompletedSeq orders the history. It is zero while the framework is registered.
	CompletedSeq uint64 `json:"completed_seq,omitzero"`
	// Original is the spec as it was registered, if it has changed since. A retry is compared with it.
	Original *FrameworkSpec `json:"original,omitempty"`
}

// FrameworkStatus is a framework with what it has in all its roles.
type FrameworkStatus struct {
	*Framework
	Usage
	// Connected is false once it is completed, or while it has missed its heartbeats. It is then not Active either.
	Connected, Active bool
}

type framework struct {
	record  *Framework
	holding *holding
	members map[string]*member // by role
	offers  offerList
	tasks   btree.Map[string, *task]
	ended   []*task // oldest first
	failed  []*task // those of failed commands that are older than ended, oldest first
	// parked counts the ended tasks that are kept beside those.
	parked int
	// copies has the outcomes of its submissions with a count, by their ids.
	copies map[string]*outcome
	// sweptTo is the id of the task at which its removal goes on.
	sweptTo string

	// idle says that the framework seems to want nothing, so that waiting tasks go before it.
	idle       bool
	idleSince  time.Time
	idleTimer  timer
	offerTimer timer

	// watchers counts its open waits and streams.
	watchers       int
	heartbeatTimer timer

	notices  map[*notice]struct{}
	counters FrameworkCounters
	// offeredBy is the last plan that made it an offer.
	offeredBy uint64
}

func (f *framework) isCompleted() bool { return f.record.CompletedSeq != 0 }

func (f *framework) isActive() bool { return f.record.Active && !f.record.Silent }

func (f *framework) status() FrameworkStatus {
	status := FrameworkStatus{Framework: f.record, Connected: !f.record.Silent && !f.isCompleted(), Active: f.isActive()}
	for _, m := range f.members {
		status.Allocated.Add(&m.Allocated)
		status.Offered.Add(&m.Offered)
		status.Pending.Add(&m.Pending)
		status.PendingTasks += m.PendingTasks
	}
	return status
}

// sameSet reports whether two lists without repeats have the same members.
func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func setOf(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, member := range list {
		set[member] = true
	}
	return set
}

func (spec *FrameworkSpec) equal(o *FrameworkSpec) bool { return o != nil && spec.difference(o) == "" }

// difference names a field in which two specs differ, or is "".
func (spec *FrameworkSpec) difference(o *FrameworkSpec) string {
	return cmp.Or(
		unless(spec.Name == o.Name, "name"),
		unless(spec.User == o.User, "user"),
		unless(sameSet(spec.Roles, o.Roles), "roles"),
		unless(spec.Mode == o.Mode, "mode"),
		unless(sameSet(spec.SuppressedRoles, o.SuppressedRoles), "suppressed_roles"),
		unless(sameSet(spec.Capabilities, o.Capabilities), "capabilities"),
		unless(spec.Constraints.equal(o.Constraints), "constraints"),
		unless((spec.Minimum == nil) == (o.Minimum == nil) && (spec.Minimum == nil || spec.Minimum.Equal(*o.Minimum)), "min_allocatable_resources"),
		unless(spec.HeartbeatTimeout == o.HeartbeatTimeout, "heartbeat_timeout_seconds"),
	)
}

// sameTerms reports whether an offer that suits one spec suits the other.
func (spec *FrameworkSpec) sameTerms(o *FrameworkSpec) bool {
	return spec.Mode == o.Mode && sameSet(spec.Capabilities, o.Capabilities) && spec.Constraints.equal(o.Constraints)
}

func (spec *FrameworkSpec) check() error {
	if err := cmp.Or(inField("id", CheckID(spec.ID)), inField("name", checkName(spec.Name)), inField("user", CheckUser(spec.User)), spec.Constraints.check()); err != nil {
		return err
	}
	if spec.Mode != ModeOffers && spec.Mode != ModeTasks {
		return invalid("mode", fmt.Sprintf("must be %q or %q", ModeOffers, ModeTasks))
	}
	if len(spec.Roles) == 0 || len(spec.Roles) > maxFrameworkRoles {
		return invalid("roles", fmt.Sprintf("must list 1 to %d roles", maxFrameworkRoles))
	}
	return cmp.Or(
		checkList("roles", spec.Roles, CheckRole),
		spec.checkOwnRoles("suppressed_roles", spec.SuppressedRoles),
		checkList("capabilities", spec.Capabilities, checkCapability),
	)
}

func checkCapability(name string) error {
	if !slices.Contains(capabilities, name) {
		return fmt.Errorf("unknown capability %.40q; those with an effect are %s and %s", name, CapabilityGPUs, CapabilityRegions)
	}
	return nil
}

// checkList checks each member of a list that may have no repeats.
func checkList(field string, list []string, check func(string) error) error {
	seen := make(map[string]bool, len(list))
	for i, member := range list {
		err := check(member)
		if err == nil && seen[member] {
			err = fmt.Errorf("%q is listed twice", member)
		}
		if err != nil {
			return inField(fmt.Sprintf("%s[%d]", field, i), err)
		}
		seen[member] = true
	}
	return nil
}

func (spec *FrameworkSpec) checkOwnRoles(field string, roles []string) error {
	own := setOf(spec.Roles)
	return checkList(field, roles, func(role string) error {
		if !own[role] {
			return spec.errForeignRole(role)
		}
		return nil
	})
}

func (spec *FrameworkSpec) errForeignRole(role string) error {
	return fmt.Errorf("%.255q is not one of the framework's roles, which are %.500s", role, fmt.Sprintf("%q", spec.Roles))
}

// framework returns a framework that is registered now.
func (s *State) framework(id string) (*framework, error) {
	f, err := s.keptFramework(id)
	if err == nil && f.record.Removing {
		return nil, errRemoving(ErrNotFound, "framework", id)
	}
	if err == nil && f.isCompleted() {
		return nil, refuse(ErrNotFound, fmt.Sprintf("the framework %q has been deleted; register it again to use it", id))
	}
	return f, err
}

// keptFramework returns a framework that is registered or in the history.
func (s *State) keptFramework(id string) (*framework, error) {
	if f, ok := s.frameworks.Get(id); ok {
		return f, nil
	}
	return nil, notFound("framework", id)
}

// Framework returns one registered framework.
func (s *State) Framework(id string) (FrameworkStatus, error) {
	f, err := s.framework(id)
	if err != nil {
		return FrameworkStatus{}, err
	}
	return f.status(), nil
}

// Frameworks returns one page of the registered or of the completed frameworks, and the cursor of the next.
func (s *State) Frameworks(completed bool, page Page) ([]FrameworkStatus, string) {
	return collect(&s.frameworks, page, func(f *framework) (FrameworkStatus, bool) {
		return f.status(), f.isCompleted() == completed
	})
}

// AddFramework registers a framework. It reports whether it is new: one that is
// already there with the same spec is left as it stands.
func (s *State) AddFramework(spec FrameworkSpec) (added FrameworkStatus, created bool, err error) {
	spec.Mode = cmp.Or(spec.Mode, ModeOffers)
	if spec.Roles == nil {
		spec.Roles = []string{defaultRole}
	}
	if err := spec.check(); err != nil {
		return FrameworkStatus{}, false, err
	}
	old, exists := s.frameworks.Get(spec.ID)
	switch {
	case !exists || old.isCompleted():
	case old.record.Removing:
		return FrameworkStatus{}, false, errRemoving(ErrConflict, "framework", spec.ID)
	case old.record.isRepeatedBy(spec):
		s.counters.FrameworkReregistrations++
		s.countCall(old, CallSubscribe)
		return old.status(), false, nil
	default:
		return FrameworkStatus{}, false, alreadyRegistered("framework", spec.ID, spec.difference(&old.record.FrameworkSpec))
	}
	if err := s.admitFramework(nil, &spec); err != nil {
		return FrameworkStatus{}, false, err
	}
	if exists {
		s.completed = slices.DeleteFunc(s.completed, func(other *framework) bool { return other == old })
		s.forgetFramework(old)
	}
	f := s.linkFramework(&Framework{FrameworkSpec: spec, Active: true, RegisteredAt: s.stamp()})
	s.save(f.record)
	s.countCall(f, CallSubscribe)
	s.wake()
	return f.status(), true, nil
}

// isRepeatedBy reports whether spec is a retry of the framework's registration. The user that it has now suits either form.
func (f *Framework) isRepeatedBy(spec FrameworkSpec) bool {
	if spec.equal(&f.FrameworkSpec) {
		return true
	}
	if f.Original != nil && spec.User == f.User {
		spec.User = f.Original.User
	}
	return spec.equal(f.Original)
}

func (s *State) linkFramework(record *Framework) *framework {
	f := &framework{record: record, holding: s.holdings.ofFramework(&record.FrameworkSpec), members: map[string]*member{}, copies: map[string]*outcome{}}
	s.countFramework(f, record, add)
	s.frameworks.Set(record.ID, f)
	s.updateMembers(f)
	if !record.Silent {
		s.expectHeartbeat(f)
	}
	return f
}

// countFramework enters a framework's record in the holdings, or takes it out.
func (s *State) countFramework(f *framework, record *Framework, sign sign) {
	if record.CompletedSeq == 0 {
		tallyFramework(s.book(f.holding, sign), &record.FrameworkSpec)
	}
}
