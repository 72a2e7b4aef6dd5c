package cli

import (
	"fmt"
	"slices"
	"testing"

	"github.com/allot/allot/api"
)

func TestOnlyManyWaitingCopiesAreFolded(t *testing.T) {
	var rows []*queued
	add := func(count int, copyOf string, state api.TaskState) {
		for range count {
			rows = append(rows, &queued{Task: &api.Task{ID: fmt.Sprint(len(rows)), CopyOf: copyOf, State: state}})
		}
	}
	add(30, "large", api.TaskRunning)
	add(15, "large", api.TaskPending)
	add(20, "small", api.TaskPending)
	add(15, "large", api.TaskPending)
	add(30, "", api.TaskPending)
	kept := fold(rows)
	first := slices.IndexFunc(kept, func(q *queued) bool { return q.more > 0 })
	if len(kept) != 30+1+20+30 || first != 30 || kept[first].ID != "30" || kept[first].more != 29 {
		t.Errorf("%d rows are left, and the first with others in it is at %d", len(kept), first)
	}
}
