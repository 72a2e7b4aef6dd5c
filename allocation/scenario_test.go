package allocation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// TestScenarios plays the files in testdata. A block that starts with "new" has a
// fresh cluster, and one that starts with "then" goes on with the last. Each line
// is a statement of [scenario.do], and the books are checked after each.
// Work out the numbers by hand before trusting -rewrite.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var s scenario
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "new" {
				options := defaultOptions()
				if d.HasArg("spread") {
					options.Placement = Spread
				}
				if d.HasArg("shares") {
					options.PreemptFor = ForShares
				}
				if d.HasArg("keep") {
					options.KeepPerFreeGPU = resources.Scalars{}.With(resources.CPUs, resources.One)
				}
				s.harness = newHarness(t, options)
			}
			s.out.Reset()
			for line := range strings.Lines(d.Input) {
				s.do(strings.Fields(line))
				s.must(s.state.Check())
			}
			return s.out.String()
		})
	})
}

type scenario struct {
	*harness
	out strings.Builder
}

// words is the arguments of a statement.
type words []string

func (w words) option(name string) string {
	for _, word := range w {
		if value, ok := strings.CutPrefix(word, name+"="); ok {
			return value
		}
	}
	return ""
}

func (w words) number(name string) int {
	n, _ := strconv.Atoi(w.option(name))
	return n
}

// ids returns the id, or with n=N that many that start with it.
func (w words) ids(id string) (ids []string) {
	n := w.number("n")
	for i := range n {
		ids = append(ids, fmt.Sprintf("%s%0*d", id, len(strconv.Itoa(n-1)), i))
	}
	if n == 0 {
		return []string{id}
	}
	return ids
}

func (s *scenario) span(text string) time.Duration {
	span, err := time.ParseDuration(cmp.Or(text, "0"))
	s.must(err)
	return span
}

func (s *scenario) constraints(w words) store.Constraints {
	if attribute, value, ok := strings.Cut(w.option("on"), ":"); ok {
		return s.constraint(attribute, value)
	}
	return nil
}

func (s *scenario) do(line []string) {
	var err error
	switch w := words(line[1:]); line[0] {
	case "agent":
		s.addAgents(w)
	case "deactivate":
		_, err = s.state.UpdateAgent(w[0], store.AgentPatch{Active: new(false), Reason: new(w.option("reason"))})
	case "disable":
		_, err = s.state.UpdateAgent(w[0], store.AgentPatch{DisabledGPUs: &[]int{w.number("gpu")}, Reason: new(w.option("reason"))})
	case "rule":
		_, err = s.state.SetRules([]store.RulesChange{{Role: w[0], LimitsPerUser: s.quota(w[0], "", w.option("per_user")).Limits}})
	case "heartbeat":
		_, err = s.state.AgentHeartbeat(w[0])
	case "window":
		_, err = s.state.SetMaintenance(w[0], &store.Window{Start: s.state.Now().Add(s.span(w.option("in"))), Duration: s.span(w.option("for"))})
	case "quota":
		_, err = s.state.SetQuotas([]store.Quota{s.quota(w[0], w.option("guarantee"), w.option("limit"))}, true)
	case "weight":
		err = s.state.SetWeights([]store.Weight{{Role: w[0], Weight: float64(w.number("to"))}})
	case "framework":
		s.addFramework(w)
	case "pause":
		_, err = s.state.UpdateFramework(w[0], store.FrameworkPatch{Active: new(false)})
	case "suppress":
		_, err = s.state.Suppress(w[0], nil)
	case "submit":
		s.submit(w)
	case "delete":
		err = s.state.KillTask(w[0], w[1], s.span(w.option("grace")))
	case "finish":
		s.finish(w)
	case "accept", "decline":
		s.answer(w[0], line[0] == "accept")
	case "run":
		s.runUntilQuiet()
	case "wait":
		s.wait(s.span(w[0]))
	case "tasks":
		s.printTasks(w)
	case "roles":
		s.printRoles()
	case "users":
		s.printUsers()
	case "queue":
		s.printQueue()
	case "explain":
		s.printExplanation(w)
	default:
		s.t.Fatal("unknown statement ", line)
	}
	s.must(err)
}

func (s *scenario) addAgents(w words) {
	attributes := map[string]string{"rack": w.option("rack"), resources.ModelAttribute: w.option("model")}
	maps.DeleteFunc(attributes, func(_, value string) bool { return value == "" })
	for _, id := range w.ids(w[0]) {
		_, _, err := s.state.AddAgents([]store.AgentSpec{{
			ID: id, Hostname: id, Resources: s.resources(w[1]), Domain: store.Domain{Region: w.option("region")}, HeartbeatTimeout: s.span(w.option("timeout")),
			Attributes: attributes,
		}})
		s.must(err)
	}
}

// addFramework registers a framework in tasks mode, in the role of its own name unless another is given.
func (s *scenario) addFramework(w words) {
	spec := store.FrameworkSpec{ID: w[0], Name: w[0], Roles: []string{cmp.Or(w.option("role"), w[0])}, Mode: store.ModeTasks, Constraints: s.constraints(w)}
	spec.User = w.option("user")
	if slices.Contains(w, "offers") {
		spec.Mode = store.ModeOffers
	}
	if slices.Contains(w, "gpus") {
		spec.Capabilities = []string{store.CapabilityGPUs}
	}
	_, _, err := s.state.AddFramework(spec)
	s.must(err)
}

func (s *scenario) submit(w words) {
	shape := s.shape(w[2])
	shape.Constraints = s.constraints(w)
	var specs []store.TaskSpec
	for _, id := range w.ids(w[1]) {
		specs = append(specs, store.TaskSpec{
			ID: id, Shape: shape, Preemptible: slices.Contains(w, "preemptible"), Priority: w.number("priority"), Lease: s.span(w.option("lease")),
			TimeLimit: s.span(w.option("limit")), Same: strings.FieldsFunc(w.option("same"), func(r rune) bool { return r == ',' }),
		})
	}
	_, _, err := s.state.Submit(w[0], specs, slices.Contains(w, "gang"))
	s.must(err)
}

// finish ends the named tasks of a framework, with a run after each.
func (s *scenario) finish(w words) {
	for _, id := range w[1:] {
		_, err := s.state.UpdateTask(w[0], id, store.TaskFinished, "")
		s.must(err)
		s.runUntilQuiet()
	}
}

// answer takes each open offer whole, or declines it.
func (s *scenario) answer(framework string, accept bool) {
	for _, o := range s.offers(framework) {
		var specs []store.TaskSpec
		if accept {
			specs = []store.TaskSpec{{ID: o.ID(), Shape: &store.Shape{Request: resources.Request{Resources: o.Resources, Exact: true}}}}
		}
		_, err := s.state.Accept(framework, []string{o.ID()}, specs, store.DefaultRefusal)
		s.must(err)
	}
}

// printTasks lists the tasks whose ids start with one of the words, or all.
func (s *scenario) printTasks(w words) {
	for _, t := range s.tasks(store.TaskFilter{}) {
		if len(w) > 0 && !slices.ContainsFunc(w, func(prefix string) bool { return strings.HasPrefix(t.ID, prefix) }) {
			continue
		}
		line := []string{t.ID, strings.ToLower(strings.TrimPrefix(string(t.State), "TASK_")), string(t.Reason)}
		if t.HoldsResources() {
			line = append(line, "on", t.AgentID)
			if len(t.Grant.GPUIndices) > 0 {
				line = append(line, fmt.Sprint("gpus", t.Grant.GPUIndices))
			}
			if !t.Grant.Resources.Equal(&t.Shape.Request.Resources) {
				line = append(line, "with", t.Grant.Resources.String())
			}
		}
		if t.HoldAgentID != "" {
			line = append(line, "holds", t.HoldAgentID)
		}
		fmt.Fprintln(&s.out, strings.Join(strings.Fields(strings.Join(line, " ")), " "))
	}
}

func (s *scenario) printQueue() {
	for _, t := range s.estimates().Tasks {
		if t.Basis == "" {
			fmt.Fprintf(&s.out, "%d. %s\n", t.Position, t.Task.ID)
		} else {
			fmt.Fprintf(&s.out, "%d. %s in %v, by %s\n", t.Position, t.Task.ID, t.StartAt.Sub(s.state.Now()), t.Basis)
		}
	}
}

func (s *scenario) printUsers() {
	has := map[string]resources.Scalars{}
	for _, t := range s.tasks(store.TaskFilter{Active: true}) {
		has[t.User] = has[t.User].Plus(t.Grant.Resources.Scalars())
	}
	for _, user := range slices.Sorted(maps.Keys(has)) {
		fmt.Fprintf(&s.out, "%s has %v\n", user, has[user])
	}
}

func (s *scenario) printRoles() {
	roles, _ := s.state.Roles(everything)
	for _, r := range roles {
		fmt.Fprintf(&s.out, "%s has %v", r.Role, r.Allocated)
		if !r.Offered.IsZero() {
			fmt.Fprintf(&s.out, ", is offered %v", r.Offered)
		}
		if r.PendingTasks > 0 {
			fmt.Fprintf(&s.out, ", %d waiting", r.PendingTasks)
		}
		s.out.WriteString("\n")
	}
}

func (s *scenario) printExplanation(w words) {
	var e Explanation
	if len(w) > 1 {
		t, err := s.state.Task(w[0], w[1])
		s.must(err)
		e = s.explain(t.Task)
	} else {
		f, err := s.state.Framework(w[0])
		s.must(err)
		s.state.Sync(s.planner.begin())
		e = s.planner.diagnose(func(d *diagnosis) Explanation { return d.framework(f) })
	}
	fmt.Fprintln(&s.out, e.Summary)
	for _, r := range e.Reasons {
		fmt.Fprintf(&s.out, "- %s (%s): %s\n", r.Code, strings.Join(strings.Fields(fmt.Sprint(r.Role, " ", r.Resource, " ", r.Agents)), ", "), r.Detail)
	}
}
