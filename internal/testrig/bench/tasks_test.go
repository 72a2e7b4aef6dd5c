package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// placeMany is YuniKorn's benchmark: tasks of one core from two frameworks in two roles.
func placeMany(tb testing.TB, shrink int) figures {
	s := newServer(tb)
	defer s.close()
	s.addFrameworks(2, store.ModeTasks, flat)
	s.addAgents(5000 / shrink)
	s.submit(2, 5000/shrink, "task-", "cpus:1")
	return figures{"place-ms": timedAlone(func() {
		s.want("tasks placed", s.run().Placed, 10_000/shrink)
		s.flush()
	})}
}

// fiftyShapes are of 1 to 10 cpus and five sizes of memory.
func fiftyShapes() (shapes []string) {
	for i := range 50 {
		shapes = append(shapes, fmt.Sprintf("cpus:%d;mem:%d", 1+i%10, 1024*(1+i/10)))
	}
	return shapes
}

// placeSuccessor ends one task after another on a full cluster. The backlog is old enough to hold all the agents that it may.
func placeSuccessor(tb testing.TB, shrink int) figures {
	s := newServer(tb, "--hold_after=0")
	defer s.close()
	frameworks := 1000 / shrink
	s.addFrameworks(frameworks, store.ModeTasks, flat)
	s.addAgents(10 * frameworks)
	s.submit(frameworks, 40, "running-", "cpus:8;mem:8192")
	s.want("tasks placed", s.run().Placed, 40*frameworks)
	s.submit(frameworks, 100, "waiting-", fiftyShapes()...)
	s.want("tasks placed", s.run().Placed, 0)
	ended := 0
	return figures{"run-ms": median(frameworks/5, func() time.Duration {
		s.update(func(state *store.State) error {
			ended++
			return state.KillTask(frameworkID(ended*7%frameworks), fmt.Sprint("running-", ended%40), 0)
		})
		defer s.flush()
		return timed(func() {
			if s.run().Placed == 0 {
				tb.Fatal("no successor was placed")
			}
		})
	})}
}

func whatIf(tb testing.TB, shrink int) figures {
	s := newServer(tb)
	defer s.close()
	frameworks := 1000 / shrink
	s.addFrameworks(frameworks, store.ModeTasks, flat)
	s.addAgents(10 * frameworks)
	s.submit(frameworks, 100, "task-", fiftyShapes()...)
	s.run()
	s.flush()
	var snapshot *store.Snapshot
	f := figures{"lock-ms": timedAlone(func() { s.store.Peek(func(state *store.State) { snapshot = state.Snapshot() }) })}
	f["answer-ms"] = f["lock-ms"] + timedAlone(func() {
		forecast, err := allocation.WhatIf(tb.Context(), snapshot, s.settings.Policy, func(state *store.State, _ bool) error {
			return state.SetWeights([]store.Weight{{Role: flat(0), Weight: 2}})
		})
		s.must(err)
		s.want("roles", len(forecast.Roles), frameworks)
	})
	return f
}

// loadVariable has the test binary open a data folder and exit, so that a start is measured in a fresh process.
const loadVariable = "BENCH_LOAD"

func start(tb testing.TB, shrink int) figures {
	s := newServer(tb)
	frameworks := 5000 / shrink
	s.addFrameworks(frameworks, store.ModeTasks, flat)
	s.addAgents(10 * frameworks)
	for batch := range 10 {
		s.submit(frameworks, 10, fmt.Sprint("task-", batch, "-"), "cpus:2;mem:4096", "cpus:1;mem:8192;ports:2")
		s.want("tasks placed", s.run().Placed, 10*frameworks)
	}
	s.close()

	child := exec.CommandContext(tb.Context(), os.Args[0])
	child.Env = append(os.Environ(), loadVariable+"="+s.dir)
	output, err := child.CombinedOutput()
	s.must(err)
	var tasks int
	var readyMS, peakMiB float64
	_, err = fmt.Fscan(strings.NewReader(string(output)), &tasks, &readyMS, &peakMiB)
	s.must(err)
	s.want("tasks loaded", tasks, 100*frameworks)
	return figures{"ready-ms": readyMS, "peak-MiB": peakMiB}
}

func loadAndReport(dir string) (status int) {
	started := time.Now()
	var books *store.Store
	file, err := storage.OpenBolt(dir)
	if err == nil {
		books, err = store.Open(context.Background(), file, store.Options{}, metricsx.NewRecorder())
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	books.Peek(func(state *store.State) {
		fmt.Println(state.Census().Tasks.Holding(), ms(time.Since(started)), peakMebibytes())
	})
	return 0
}
