package handlers_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

// randomLab drives machines at random, and knows what really runs on them.
type randomLab struct {
	*server
	*rand.Rand
	machines []*machine
	// running has the GPU of each command that has processes, by its machine and key.
	running           map[*machine]map[string]string
	started, finished map[string]bool
	// after has what each submission waits for, and size how many copies it has.
	after map[string]string
	size  map[string]int
	seen  map[string]int
}

// The harness checks the books after each call.
func TestRandomWorkRunsOnceAndNeverSharesAGPU(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(6) {
		session(t, "--max_completed_tasks_per_framework=3", func(s *server) {
			l := &randomLab{
				server: s, Rand: rand.New(rand.NewPCG(seed, 0)), running: map[*machine]map[string]string{},
				started: map[string]bool{}, finished: map[string]bool{}, after: map[string]string{}, size: map[string]int{}, seen: seen,
			}
			for _, id := range []string{"a", "b"} {
				m := s.machine(id, "gpus:2")
				l.machines, l.running[m] = append(l.machines, m), map[string]string{}
			}
			s.submitter("f", "guest", "owner")
			s.post("/v1/quotas", `{"role": "owner", "guarantees": "gpus:3"}`).is(200)
			for range 200 {
				l.step()
			}
			l.drain()
		})
	}
	for _, outcome := range []string{"requeued", "gang requeued", "stray", "released"} {
		if seen[outcome] == 0 {
			t.Errorf("no case came to %q", outcome)
		}
	}
}

func (l *randomLab) step() {
	m := l.machines[l.IntN(len(l.machines))]
	switch n := l.IntN(40); {
	case n < 6:
		l.submit()
	case n < 7:
		l.delete(fmt.Sprintf("/v1/tasks?copy_of=s%d&grace_seconds=%d", l.IntN(len(l.size)+1), l.IntN(2)*30)).is(200)
	case n < 8:
		l.restart()
	case n < 9:
		// All but this machine are lost.
		for range 6 {
			l.pass(55 * time.Second)
			l.sync(m)
		}
	case n < 20:
		l.run()
	case n < 30:
		l.sync(m)
	default:
		l.endOne(m, l.IntN(8) > 0)
	}
}

func (l *randomLab) submit() {
	id, count := fmt.Sprint("s", len(l.size)), 1+l.IntN(3)
	more := fmt.Sprintf(`, "count": %d, "requeue": %d`, count, l.IntN(3))
	more += []string{`, "role": "owner"`, `, "role": "guest", "preemptible": true`}[l.IntN(2)]
	more += []string{"", `, "gang": true`, `, "gang": true, "end_together": true`}[l.IntN(3)]
	if before := fmt.Sprint("s", len(l.size)-1-l.IntN(2)); l.IntN(2) == 0 && l.get(tasks+"/"+before+"/outcome").status == 200 {
		more, l.after[id] = more+fmt.Sprintf(`, "after": [%q]`, before), before
	}
	l.size[id] = count
	l.post(tasks, command(id, "gpus:1", more)).is(201)
}

// sync is one call of a machine, which starts what it is given.
func (l *randomLab) sync(m *machine, attempts ...api.AttemptReport) {
	strays := 0
	for key := range l.running[m] {
		if !slices.ContainsFunc(m.work.Assignments, func(as api.Assignment) bool { return as.Key == key }) {
			strays++
		}
	}
	l.seen["stray"] += strays
	for _, as := range m.call(strays, attempts...).work.Assignments {
		if _, runs := l.running[m][as.Key]; !runs {
			l.start(m, as)
		}
	}
}

func (l *randomLab) start(m *machine, as api.Assignment) {
	if l.started[as.Key] {
		l.Fatalf("%s is given out again after its end", as.Key)
	}
	l.started[as.Key], l.running[m][as.Key] = true, "none"
	if as.Launch == nil {
		return
	}
	env := as.Launch.Command.Env
	if slices.Contains(slices.Collect(maps.Values(l.running[m])), env["CUDA_VISIBLE_DEVICES"]) {
		l.Fatalf("%s gets a GPU of %s that is in use: %v", as.TaskID, m.id, l.running[m])
	}
	l.running[m][as.Key] = env["CUDA_VISIBLE_DEVICES"]
	submission, _, _ := strings.Cut(as.TaskID, "-")
	for i := range l.size[l.after[submission]] {
		l.seen["released"]++
		if before := fmt.Sprint(l.after[submission], "-", i); !l.finished[before] {
			l.Fatalf("%s starts before %s has finished", as.TaskID, before)
		}
	}
	if env["ALLOT_ATTEMPT"] != "1" && env["ALLOT_SIZE"] == "" {
		l.seen["requeued"]++
	} else if env["ALLOT_ATTEMPT"] != "1" {
		l.seen["gang requeued"]++
		if hosts := strings.Split(env["ALLOT_HOSTS"], ","); len(hosts) != l.size[submission] {
			l.Fatalf("%s starts again in a gang on %v", as.TaskID, hosts)
		}
	}
}

func (l *randomLab) endOne(m *machine, succeeds bool) {
	keys := slices.Sorted(maps.Keys(l.running[m]))
	if len(keys) == 0 {
		return
	}
	report := api.AttemptReport{Key: keys[l.IntN(len(keys))], State: api.TaskFailed, ExitCode: new(1)}
	for _, as := range m.work.Assignments {
		if as.Key == report.Key && as.State == api.TaskKilling {
			report.State = api.TaskKilled
		} else if as.Key == report.Key && succeeds {
			report.State, l.finished[as.TaskID] = api.TaskFinished, true
		}
	}
	delete(l.running[m], report.Key)
	l.sync(m, report)
}

// drain checks that every task comes to an end, and that the history is then back within its bound.
func (l *randomLab) drain() {
	for round := 0; len(l.get(tasks+"?active=true").ids("tasks")) > 0; round++ {
		if round == 200 {
			l.Fatalf("these never end: %s", l.get(tasks+"?active=true").body)
		}
		l.run()
		for _, m := range l.machines {
			l.sync(m)
			l.endOne(m, true)
		}
	}
	// Each of the last three, and of three older failures, may keep the first failure of its submission.
	if kept := l.get(tasks).ids("tasks"); len(kept) > 12 {
		l.Errorf("the history has %v", kept)
	}
}
