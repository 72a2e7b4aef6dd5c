package allocation

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// TestMain fixes the seed and keeps the search short. -rapid.seed and -rapid.checks override that.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true"), flag.Set("rapid.steps", "60"), flag.Set("rapid.checks", "25")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	someRoles  = []string{"a", "b", "c", "a/x", "a/y", "a/x/deep"}
	someAgents = []string{
		"cpus:4;mem:4096", "cpus:8;mem:8192;ports:[1-4]", "cpus:4;mem:4096;gpus:2", "cpus:8;mem:4096;gpus:4;fpga:2",
		"cpus:2;mem:2048;cpus(a):2", "cpus:2;mem:4096;gpus:1;gpus(a/x):1;mem(b):1024",
	}
	someShapes = []string{
		"cpus:1;mem:512", "cpus:1;mem:512", "cpus:2;mem:2048", "cpus:4", "cpus:7;mem:1024", "cpus:1;gpus:1", "cpus:0.5;gpus:0.4",
		"gpus:0.7", "cpus:2;gpus:2", "cpus:1;ports:2", "fpga:1;mem:64", "cpus:1;cpus(a):1",
	}
	someGuarantees = []string{"", "cpus:2", "cpus:6", "cpus:4;mem:4096", "gpus:1", "gpus:2;cpus:2", "cpus:50"}
	// The quotas on models are for the properties that have no reference policy.
	someModelQuotas = [][2]string{{"gpus@X:2", ""}, {"gpus@Y:1;gpus:2", "gpus@X:1"}, {"", "gpus@Y:2"}}
	someUsers       = []string{"", "", "u", "v"}
	someLimits      = []string{"", "", "cpus:6", "cpus:10;gpus:3", "gpus:2.5", "mem:6000", "cpus:60"}
)

// world is a cluster that random calls are made on. A call that the store refuses changes nothing, so refusals are ignored.
type world struct {
	*harness
	rt     *rapid.T
	serial int
	// simple leaves out what the reference policy does not model: gangs, preemptible tasks, GPU models, grace periods and time.
	simple bool
	// commands adds runners, commands, dependencies and requeues.
	commands bool
}

func newWorld(t *rapid.T, simple bool) *world {
	w := newEmptyWorld(t, simple)
	for range pick(t, []int{1, 2, 4, 20}) {
		w.addAgent()
	}
	for range 3 {
		w.addFramework()
	}
	return w
}

// newCrowdedWorld has enough agents for several holds at once, all of them busy, and a queue in every role.
func newCrowdedWorld(t *rapid.T) *world {
	w := newEmptyWorld(t, false)
	agents := pick(t, []int{40, 60, 100})
	for range agents {
		w.addAgent()
	}
	for _, role := range someRoles {
		w.queue(role, pick(t, someShapes[:3]), agents/2, w.oneIn(2))
	}
	w.run()
	for range 12 {
		w.withFramework(w.submit)
	}
	for range 2 {
		w.setQuota()
	}
	return w
}

func newEmptyWorld(t *rapid.T, simple bool) *world {
	options := defaultOptions()
	options.Placement = pick(t, []Placement{Pack, Spread})
	options.PreemptionGrace = pick(t, []time.Duration{0, 30 * time.Second})
	options.HoldTimeout = time.Minute
	options.ExcludedFromShares = pick(t, [][]string{nil, {resources.GPUs}})
	var halfLife time.Duration
	if !simple {
		options.OverdueAfter, halfLife = pick(t, []time.Duration{0, 30 * time.Second, time.Hour}), pick(t, []time.Duration{0, time.Minute})
		options.PreemptFor = pick(t, []PreemptFor{ForGuarantees, ForShares})
		options.KeepPerFreeGPU = resources.Scalars{}.With(resources.CPUs, pick(t, []resources.Quantity{0, 0, resources.One}))
	}
	return &world{harness: newHarnessWith(t, options, halfLife), rt: t, simple: simple}
}

func pick[E any](t *rapid.T, from []E) E { return rapid.SampledFrom(from).Draw(t, "") }

func (w *world) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(w.rt, "") == n }

func (w *world) id(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) addAgent() {
	spec := store.AgentSpec{ID: w.id("m"), Resources: w.resources(pick(w.rt, someAgents)), Attributes: w.someAttributes()}
	if w.oneIn(12) {
		spec.Domain.Region = "away"
	}
	if !w.simple && w.oneIn(10) {
		spec.HeartbeatTimeout = 40 * time.Second
	}
	_, _, _ = w.state.AddAgents([]store.AgentSpec{spec})
}

func (w *world) someAttributes() map[string]string {
	return map[string]string{"rack": pick(w.rt, []string{"r1", "r2"}), resources.ModelAttribute: pick(w.rt, []string{"X", "Y", "Z"})}
}

func (w *world) addFramework() {
	spec := store.FrameworkSpec{ID: w.id("f"), Roles: []string{pick(w.rt, someRoles)}, Mode: pick(w.rt, []store.Mode{store.ModeTasks, store.ModeTasks, store.ModeOffers})}
	spec.User = pick(w.rt, someUsers)
	if w.oneIn(2) {
		spec.Capabilities = []string{store.CapabilityGPUs}
	}
	if w.oneIn(8) {
		spec.Constraints = w.constraint("rack", "r1")
	}
	if w.oneIn(8) {
		spec.Minimum = pick(w.rt, []*resources.Minimum{{}, {resources.Scalars{}.With(resources.CPUs, 3*resources.One)}})
	}
	_, _, _ = w.state.AddFramework(spec)
}

// withOne calls f with a random member of a list, if it has any.
func withOne[E any](w *world, list []E, f func(E)) {
	if len(list) > 0 {
		f(list[rapid.IntRange(0, len(list)-1).Draw(w.rt, "")])
	}
}

func (w *world) withFramework(f func(store.FrameworkStatus)) {
	frameworks, _ := w.state.Frameworks(false, everything)
	withOne(w, frameworks, f)
}

func (w *world) submit(f store.FrameworkStatus) {
	w.submitSome(f, w.someTasks(f))
}

func (w *world) submitSome(f store.FrameworkStatus, specs []store.TaskSpec) {
	gang := !w.simple && w.oneIn(4)
	if gang {
		same := pick(w.rt, [][]string{nil, nil, {"rack"}, {"rack", resources.ModelAttribute}})
		for i := range specs {
			specs[i].Same = same
		}
	}
	_, _, _ = w.state.Submit(f.ID, specs, gang)
}

func (w *world) someTasks(f store.FrameworkStatus) []store.TaskSpec {
	spec := store.TaskSpec{Role: f.Roles[0], Shape: w.shape(pick(w.rt, someShapes)), Preemptible: !w.simple && w.oneIn(3), Priority: pick(w.rt, []int{0, 0, 1})}
	if w.oneIn(5) {
		rule, err := store.NewConstraint(pick(w.rt, []string{"rack", "id"}), pick(w.rt, []string{"in", "in", "not_in"}), []string{"r2", "m1", "m2", "m2"})
		w.must(err)
		spec.Shape.Constraints = store.Constraints{rule}
	}
	spec.TimeLimit = w.someLimit()
	if w.commands {
		w.giveWork(&spec, f.ID)
	}
	specs := make([]store.TaskSpec, pick(w.rt, []int{1, 2, 3, 12}))
	for i := range specs {
		specs[i] = spec
		if w.oneIn(10) {
			specs[i].Shape = w.shape(pick(w.rt, someShapes))
			specs[i].Shape.Submitter = spec.Shape.Submitter
		}
		specs[i].ID = w.id("t")
	}
	return specs
}

func (w *world) someLimit() time.Duration {
	if w.simple {
		return 0
	}
	return pick(w.rt, []time.Duration{0, 0, 0, 5 * time.Second, time.Minute, 5 * time.Minute, 2 * time.Hour})
}

func (w *world) answer(f store.FrameworkStatus) {
	for _, o := range w.offers(f.ID) {
		var specs []store.TaskSpec
		if w.oneIn(2) {
			specs = []store.TaskSpec{{ID: w.id("t"), Shape: w.shape(pick(w.rt, someShapes)), Preemptible: !w.simple && w.oneIn(4)}}
		}
		_, _ = w.state.Accept(f.ID, []string{o.ID()}, specs, pick(w.rt, []time.Duration{0, 5 * time.Second, time.Hour}))
	}
}

func (w *world) changeAgent(a store.AgentStatus) {
	switch pick(w.rt, []string{"remove", "toggle", "resize", "move", "window", "heartbeat", "reserve", "disable", "disable"}) {
	case "disable":
		_, _ = w.state.UpdateAgent(a.ID, store.AgentPatch{DisabledGPUs: new(pick(w.rt, [][]int{{0}, {1}, {0, 3}, {}}))})
	case "window":
		start := w.state.Now().Add(pick(w.rt, []time.Duration{0, 20 * time.Second, time.Hour}))
		_, _ = w.state.SetMaintenance(a.ID, &store.Window{Start: start, Duration: time.Minute})
	case "heartbeat":
		_, _ = w.state.AgentHeartbeat(a.ID)
	case "remove":
		_ = w.state.RemoveAgent(a.ID)
	case "toggle":
		_, _ = w.state.UpdateAgent(a.ID, store.AgentPatch{Active: new(!a.Active)})
	case "resize":
		_, _ = w.state.UpdateAgent(a.ID, store.AgentPatch{Resources: new(w.resources(pick(w.rt, someAgents)))})
	case "move":
		_, _ = w.state.UpdateAgent(a.ID, store.AgentPatch{Attributes: new(w.someAttributes())})
	default:
		_, _ = w.state.Reserve(a.ID, pick(w.rt, someRoles), w.resources("cpus:1").Unreserved)
	}
}

func (w *world) changeFramework(f store.FrameworkStatus) {
	switch pick(w.rt, []string{"remove", "toggle", "roles", "constrain", "suppress", "revive", "user"}) {
	case "user":
		_, _ = w.state.UpdateFramework(f.ID, store.FrameworkPatch{User: new(pick(w.rt, someUsers))})
	case "remove":
		_ = w.state.RemoveFramework(f.ID)
	case "toggle":
		_, _ = w.state.UpdateFramework(f.ID, store.FrameworkPatch{Active: new(!f.Active)})
	case "roles":
		_, _ = w.state.UpdateFramework(f.ID, store.FrameworkPatch{Roles: &[]string{pick(w.rt, someRoles), pick(w.rt, someRoles)}})
	case "constrain":
		_, _ = w.state.UpdateFramework(f.ID, store.FrameworkPatch{Constraints: new(w.constraint("rack", "r2"))})
	case "suppress":
		_, _ = w.state.Suppress(f.ID, nil)
	default:
		_, _ = w.state.Revive(f.ID, nil)
	}
}

func (w *world) setQuota() {
	quota := w.quota(pick(w.rt, someRoles), pick(w.rt, someGuarantees), pick(w.rt, someLimits))
	if !w.simple && w.oneIn(3) {
		amounts := pick(w.rt, someModelQuotas)
		quota = w.quota(quota.Role, amounts[0], amounts[1])
	}
	if w.oneIn(4) {
		_, _ = w.state.SetRules([]store.RulesChange{{Role: quota.Role, LimitsPerUser: quota.Limits}})
	} else {
		_, _ = w.state.SetQuotas([]store.Quota{quota}, true)
	}
}

// change makes one random call.
func (w *world) change() {
	if w.commands && w.oneIn(4) {
		w.changeRunner()
		return
	}
	switch pick(w.rt, []string{"submit", "submit", "submit", "end", "end", "answer", "answer", "quota", "time", "time", "weight", "agent", "framework", "add", "limit"}) {
	case "submit":
		w.withFramework(w.submit)
	case "end":
		withOne(w, w.tasks(store.TaskFilter{Active: true}), func(t store.TaskStatus) {
			var grace time.Duration
			if !w.simple && w.oneIn(3) {
				grace = 20 * time.Second
			}
			_ = w.state.KillTask(t.FrameworkID, t.ID, grace)
		})
	case "limit":
		withOne(w, w.tasks(store.TaskFilter{Active: true}), func(t store.TaskStatus) {
			_, _ = w.state.PatchTask(t.FrameworkID, t.ID, store.TaskPatch{TimeLimit: new(w.someLimit()), MayRaise: true})
			_, _ = w.state.PatchTask(t.FrameworkID, t.ID, store.TaskPatch{Priority: new(pick(w.rt, []int{t.Priority, 2}))})
		})
	case "answer":
		w.withFramework(w.answer)
	case "quota":
		w.setQuota()
	case "time":
		if !w.simple {
			w.state.Advance(w.state.Now().Add(pick(w.rt, []time.Duration{time.Second, 11 * time.Second, 31 * time.Second})))
		}
	case "weight":
		_ = w.state.SetWeights([]store.Weight{{Role: pick(w.rt, someRoles), Weight: pick(w.rt, []float64{0.5, 1, 3})}})
	case "agent":
		agents, _ := w.state.Agents(everything)
		withOne(w, agents, w.changeAgent)
	case "framework":
		w.withFramework(w.changeFramework)
	default:
		pick(w.rt, []func(){w.addAgent, w.addFramework})()
	}
}
