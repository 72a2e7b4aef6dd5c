package allocation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/store"
)

// These tests judge the policy over days and weeks, at its default settings.

// lab is a harness whose tasks end by themselves.
type lab struct {
	scenario
	random *rand.Rand
	serial int
	// runTime has how long each task will run, and waited how long it did wait, by id.
	runTime, waited map[string]time.Duration
	running         []*store.Task
	// ended, if set, is called after each task that ends.
	ended func(*store.Task)
}

const day = 24 * time.Hour

func newLab(t *testing.T, options Options, halfLife time.Duration, setup ...string) *lab {
	l := &lab{random: rand.New(rand.NewPCG(1, 2)), runTime: map[string]time.Duration{}, waited: map[string]time.Duration{}}
	l.harness = newHarnessWith(t, options, halfLife)
	l.state.Listen(func(e store.Event) {
		if e.Kind == store.EventUpdate && e.Task.State == store.TaskStaging {
			l.waited[e.Task.ID] = e.Task.PlacedAt.Sub(e.Task.SubmittedAt)
			i, _ := slices.BinarySearchFunc(l.running, l.endOf(e.Task.Task), func(t *store.Task, at time.Time) int { return l.endOf(t).Compare(at) })
			l.running = slices.Insert(l.running, i, e.Task.Task)
		}
	})
	for _, line := range setup {
		l.do(strings.Fields(line))
	}
	return l
}

func (l *lab) endOf(t *store.Task) time.Time { return t.PlacedAt.Add(l.runTime[t.ID]) }

// add submits n tasks that will run for a time, and returns their ids.
func (l *lab) add(framework, shape string, n int, runTime time.Duration, options ...string) []string {
	l.serial++
	w := slices.Concat(words{framework, fmt.Sprint(framework, l.serial, "."), shape, fmt.Sprint("n=", n)}, options)
	for _, id := range w.ids(w[1]) {
		l.runTime[id] = runTime
	}
	l.submit(w)
	return w.ids(w[1])
}

func (l *lab) between(least, most time.Duration) time.Duration {
	return least + time.Duration(l.random.Int64N(int64(most-least)))
}

// pass lets time go by, and ends each task when it has run for its time.
func (l *lab) pass(span time.Duration) {
	end := l.state.Now().Add(span)
	for l.runUntilQuiet(); l.state.Now().Before(end); l.runUntilQuiet() {
		next := earliest(earliest(end, l.again), l.state.NextDue())
		if len(l.running) > 0 {
			next = earliest(next, l.endOf(l.running[0]))
		}
		l.state.Advance(next)
		for len(l.running) > 0 && !l.endOf(l.running[0]).After(next) {
			t := l.running[0]
			l.running = l.running[1:]
			_, err := l.state.UpdateTask(t.FrameworkID, t.ID, store.TaskFinished, "")
			l.must(err)
			if l.ended != nil {
				l.ended(t)
			}
		}
	}
}

func (l *lab) mustHaveStarted(ids []string) {
	l.t.Helper()
	for _, id := range ids {
		if _, started := l.waited[id]; !started {
			l.t.Fatal(id, " has not started after ", l.state.Now().Sub(midday))
		}
	}
}

func TestLargeTasksStartAmongLongSmallOnes(t *testing.T) {
	for name, ask := range map[string]func(*lab) []string{
		"a whole agent":  func(l *lab) []string { return l.add("idle", "gpus:8", 1, day) },
		"a gang of four": func(l *lab) []string { return l.add("idle", "gpus:8", 4, day, "gang") },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, defaultOptions(), 0, "agent m gpus:8 n=50", "framework busy", "framework idle")
			l.ended = func(*store.Task) { l.add("busy", "gpus:1", 1, l.between(6*time.Hour, 18*time.Hour)) }
			for range 500 {
				l.ended(nil)
			}
			l.pass(day)
			large := ask(l)
			l.pass(day)
			l.mustHaveStarted(large)
		})
	}
}

func TestQuotaIsHeldWhileTasksOfUnevenLengthEnd(t *testing.T) {
	for _, span := range [][2]time.Duration{{6 * time.Hour, 18 * time.Hour}, {time.Hour, 8 * time.Hour}, {10 * time.Minute, 10 * time.Hour}} {
		l := newLab(t, defaultOptions(), 0, "agent m gpus:8 n=4", "framework a", "quota a limit=gpus:8")
		var longest time.Duration
		for range 8 {
			runTime := l.between(span[0], span[1])
			longest = max(longest, runTime)
			l.add("a", "gpus:1", 1, runTime)
		}
		l.runUntilQuiet()
		large := l.add("a", "gpus:8", 1, time.Hour, "priority=100")
		l.add("a", "gpus:1", 200, span[0])
		l.pass(longest)
		l.mustHaveStarted(large)
	}
}

func TestADistantHoldKeepsNoOtherTaskFromHolding(t *testing.T) {
	l := newLab(t, defaultOptions(), 0, "agent s gpus:8", "agent m gpus:8 n=10", "framework service", "framework a", "framework b", "framework busy")
	l.add("service", "gpus:8", 1, 30*day, "limit=720h", "on=id:s")
	l.runUntilQuiet()
	l.ended = func(*store.Task) { l.add("busy", "gpus:1", 1, l.between(time.Hour, 3*time.Hour), "limit=3h") }
	for range 100 {
		l.ended(nil)
	}
	l.add("a", "gpus:8", 1, time.Hour, "on=id:s")
	l.pass(time.Hour)
	large := l.add("b", "gpus:8", 1, time.Hour)
	l.pass(16 * time.Hour)
	l.mustHaveStarted(large)
}

func TestAGangDoesNotWaitForAService(t *testing.T) {
	l := newLab(t, defaultOptions(), 0, "agent m cpus:1 n=100", "framework service", "framework busy", "framework gang")
	l.add("service", "cpus:1", 1, 7*day)
	l.ended = func(*store.Task) { l.add("busy", "cpus:1", 1, 20*time.Minute) }
	for range 120 {
		l.ended(nil)
		l.pass(10 * time.Second)
	}
	gang := l.add("gang", "cpus:1", 4, day, "gang")
	l.pass(time.Hour)
	l.mustHaveStarted(gang)
}

func TestGangsThatCannotStartKeepNothingIdleForLong(t *testing.T) {
	l := newLab(t, defaultOptions(), 0, "agent m cpus:1 n=100", "framework service", "framework a", "framework b", "framework small")
	l.add("service", "cpus:1", 1, 7*day)
	l.pass(time.Second)
	l.add("a", "cpus:1", 100, time.Hour, "gang")
	l.add("b", "cpus:1", 100, time.Hour, "gang")
	var small []string
	for l.state.Now().Before(midday.Add(6 * day)) {
		small = append(small, l.add("small", "cpus:1", 1, 5*time.Minute)...)
		l.pass(10 * time.Minute)
	}
	prompt := 0
	for _, id := range small {
		if waited, started := l.waited[id]; started && waited < time.Minute {
			prompt++
		}
	}
	if prompt <= len(small)/2 {
		t.Errorf("%d of %d small tasks waited under a minute", prompt, len(small))
	}
}

func TestAFloodGainsNothingByItsAge(t *testing.T) {
	l := newLab(t, defaultOptions(), 0, "agent m gpus:8 n=2", "framework flood", "framework modest")
	add := func(framework string) { l.add(framework, "gpus:1", 1, l.between(2*time.Hour, 20*time.Hour)) }
	used := map[string]time.Duration{}
	l.ended = func(t *store.Task) {
		used[t.Role] += l.runTime[t.ID]
		add(t.FrameworkID)
	}
	for range 10_000 {
		add("flood")
	}
	l.pass(14 * day)
	for range 20 + 8 {
		add("modest")
	}
	l.pass(day)
	clear(used)
	l.pass(28 * day)
	if ratio := float64(used["flood"]) / float64(used["modest"]); !(ratio > 0.9 && ratio < 1.1) {
		t.Errorf("use is unequal: %v", used)
	}
}

func TestPastUseLetsShortTasksCatchUp(t *testing.T) {
	options := defaultOptions()
	options.OverdueAfter = 7 * day
	l := newLab(t, options, 7*day, "agent m gpus:1", "framework a", "framework b")
	l.add("a", "gpus:1", 60, 10*time.Hour)
	short := l.add("b", "gpus:1", 60, 10*time.Minute)
	l.pass(31 * time.Hour)
	l.mustHaveStarted(short)
}

func TestASiblingStarvesNobodyWhoNeedsALittleOfItsResource(t *testing.T) {
	l := newLab(t, defaultOptions(), 0, "agent m cpus:64;gpus:8", "framework x", "framework g role=y/g", "framework c role=y/c")
	shapes := map[string]string{"x": "cpus:1;gpus:1", "g": "cpus:1;gpus:1", "c": "cpus:1"}
	add := func(framework string) { l.add(framework, shapes[framework], 1, l.between(10*time.Minute, time.Hour)) }
	used := map[string]time.Duration{}
	l.ended = func(t *store.Task) {
		used[t.Role] += l.runTime[t.ID]
		add(t.FrameworkID)
	}
	for range 80 {
		add("c")
		add("x")
		add("g")
	}
	l.pass(2 * day)
	if ratio := float64(used["x"]) / float64(used["y/g"]); !(ratio > 0.9 && ratio < 1.1) {
		t.Errorf("the use of GPUs is unequal: %v", used)
	}
}

func TestASiblingThatFillsAnotherResourceStarvesNobody(t *testing.T) {
	for _, weight := range []string{"weight y/g to=1", "weight y/g to=100", "weight y/c to=100"} {
		t.Run(weight, func(t *testing.T) {
			l := newLab(t, defaultOptions(), 0, "agent m cpus:8;gpus:8", "framework x", "framework g role=y/g", "framework c role=y/c", weight)
			shapes := map[string]string{"x": "gpus:1", "g": "gpus:1", "c": "cpus:1"}
			add := func(framework string) { l.add(framework, shapes[framework], 1, l.between(10*time.Minute, time.Hour)) }
			l.ended = func(t *store.Task) { add(t.FrameworkID) }
			for range 20 {
				add("c")
				add("x")
				add("g")
			}
			for range 48 {
				l.pass(time.Hour)
				for role, want := range map[string]string{"x": "gpus:4", "y/g": "gpus:4", "y/c": "cpus:8"} {
					if r, _ := l.state.Role(role); r.Allocated.String() != want {
						t.Fatalf("after %v, %s has %v", l.state.Now().Sub(midday), role, r.Allocated)
					}
				}
			}
		})
	}
}

func TestManyFrameworksMakeAUserNoMoreOftenOverdue(t *testing.T) {
	startedBeside := func(frameworks int) (started int) {
		l := newLab(t, defaultOptions(), 7*day, "agent m gpus:1", "framework light role=lab user=light")
		for i := range frameworks {
			l.do([]string{"framework", fmt.Sprint("heavy", i), "role=lab", "user=heavy"})
			l.add(fmt.Sprint("heavy", i), "gpus:1", 60/frameworks, 5*time.Hour)
		}
		light := l.add("light", "gpus:1", 200, time.Hour)
		l.pass(4 * day)
		return slices.IndexFunc(light, func(id string) bool { return l.waited[id] == 0 })
	}
	if one, six := startedBeside(1), startedBeside(6); six < one*9/10 || one < 40 {
		t.Errorf("%d tasks started beside a user with one framework, and %d beside one with six", one, six)
	}
}

func TestIdleFrameworksDoNotKeepAnAgentAmongThemselves(t *testing.T) {
	s := played(t, "agent used cpus:4", "framework worker offers", "run", "accept worker")
	for i := range 10 {
		s.doAll(fmt.Sprint("framework idle", i, " offers"))
	}
	s.doAll("agent free cpus:4", "run")
	for waited := 0; len(s.offers("worker")) == 0; waited++ {
		if waited == 15 {
			t.Fatal("after 15 s the framework with work has no offer")
		}
		s.doAll("wait 1s")
		for i := range 10 {
			s.doAll(fmt.Sprint("decline idle", i))
		}
		s.doAll("run")
	}
}
