package store

import (
	"slices"
	"strconv"
	"testing"
	"time"
)

// BenchmarkLargestSubmission times what runs under the mutex.
func BenchmarkLargestSubmission(b *testing.B) {
	options := testOptions
	options.bounds = &usualBounds
	specs := slices.Repeat([]TaskSpec{taskSpec("t-", "cpus:1;mem:64")}, 100_000)
	for i := range specs {
		specs[i].ID += strconv.Itoa(i)
	}
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		s := NewState(options, time.Unix(0, 0))
		s.durable = true
		s.Sync(new(Mirror))
		check(addFramework(s, "f", ModeTasks, "eng/ml"))
		b.StartTimer()
		check(submit(s, "f", specs...))
	}
}

func TestEachShapeOfASubmissionIsChecked(t *testing.T) {
	s := newCluster(t, "cpus:1")
	check(addFramework(s, "jobs", ModeTasks, "eng"))
	good := taskSpec("a", "cpus:1")
	wantError(t, submit(s, "jobs", good, TaskSpec{ID: "b", Shape: &Shape{}}), ErrInvalid, "resources")
	wantError(t, submit(s, "jobs", good, TaskSpec{ID: "b c", Shape: good.Shape}), ErrInvalid, "not an id")
	wantError(t, submit(s, "jobs", good, good), ErrInvalid, "listed twice")
	wantEqual(t, "tasks", s.tasks.Len(), 0)
}

func TestALargeSubmissionReachesTheMirror(t *testing.T) {
	s := newCluster(t, "cpus:1")
	check(addFramework(s, "jobs", ModeTasks, "eng"))
	s.Sync(new(Mirror))
	for _, id := range []string{"a", "b"} {
		check(submitGang(s, "jobs", taskSpec(id, "cpus:1"), sliceSize+1))
	}
	wantEqual(t, "tasks to be copied", len(s.changes.tasks[planning]), 2*(sliceSize+1))
}
