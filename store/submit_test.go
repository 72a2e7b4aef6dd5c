package store

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestWaitingTasksAreLimited(t *testing.T) {
	s := NewState(testOptions, time.Unix(0, 0))
	check(addFramework(s, "f", ModeTasks, "eng"))
	// This stands in for a million real tasks, which are slow under the race detector.
	s.root.PendingTasks = maxWaitingTasks - 1
	a, b := taskSpec("a", "cpus:1"), taskSpec("b", "cpus:1")
	if err := submit(s, "f", a, b); !errors.Is(err, ErrOverCapacity) || !strings.Contains(err.Error(), "the limit is 1000000") {
		t.Errorf("two tasks where one has room: %v", err)
	}
	// A repeat adds nothing, so it passes at the limit.
	if err := errors.Join(submit(s, "f", b), submit(s, "f", b)); err != nil {
		t.Errorf("the last task that has room: %v", err)
	}
	if err := submit(s, "f", a); !errors.Is(err, ErrOverCapacity) {
		t.Errorf("one task past the limit: %v", err)
	}
}
