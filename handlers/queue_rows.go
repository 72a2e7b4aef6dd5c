package handlers

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

// queueRow is waiting tasks that one explanation serves, in the expected order of starting: a gang, or single ones that are alike.
type queueRow []*allocation.QueuedTask

// likeness is what the tasks of a row have in common, beside their shape.
type likeness struct {
	framework, role, name string
	gang                  uint64
	limit                 time.Duration
	priority              int
	preemptible           bool
	// awaited has the ids that a blocked task waits for.
	awaited string
}

func likenessOf(t *store.Task) likeness {
	l := likeness{t.FrameworkID, t.Role, t.Name, t.Gang, t.TimeLimit, t.Priority, t.Preemptible, ""}
	if t.Gang != 0 {
		l.name = ""
	}
	if t.Blocked {
		l.awaited = strings.Join(t.After, " ")
	}
	return l
}

func rowsOf(tasks []*allocation.QueuedTask) (rows []queueRow) {
	// The store keeps one copy of each shape.
	type key struct {
		likeness
		shape *store.Shape
	}
	places := map[key]int{}
	for _, t := range tasks {
		k := key{likenessOf(t.Task), t.Task.Shape}
		place, known := places[k]
		if !known {
			place, places[k], rows = len(rows), len(rows), append(rows, nil)
		}
		rows[place] = append(rows[place], t)
	}
	return rows
}

// id stays the same while tasks come and go.
func (row queueRow) id() string {
	// A shape always encodes, since it is stored.
	shape, _ := respond.Marshal(row[0].Task.Shape)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(shape, "%#v", likenessOf(row[0].Task))))
}

func (row queueRow) since() time.Time {
	return slices.MinFunc(row, func(a, b *allocation.QueuedTask) int { return a.Task.SubmittedAt.Compare(b.Task.SubmittedAt) }).Task.SubmittedAt
}

func newQueueRowReply(row queueRow) wire.QueueRow {
	first := store.TaskStatus{Task: row[0].Task, HoldAgentID: row[0].HoldAgentID}
	reply := wire.QueueRow{ID: row.id(), Tasks: len(row), First: newTaskReply(first), Since: stamp(row.since()), Estimate: newEstimateReply(row[0].Estimate)}
	for _, t := range row {
		if t.HoldAgentID != "" {
			reply.Holds = append(reply.Holds, t.HoldAgentID)
		}
	}
	slices.Sort(reply.Holds)
	reply.Holds = slices.Compact(reply.Holds)
	return reply
}

func (a *api) getQueueRows(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	filter, order, shown := q.queueFilter(), q.oneOf("order", "start", "waited"), q.window()
	if err := q.err(); err != nil {
		return err
	}
	queue, err := a.queue(r, filter.framework)
	if err != nil {
		return err
	}
	tasks := filter.of(queue)
	rows := rowsOf(tasks)
	if order == "waited" {
		since := make(map[*allocation.QueuedTask]time.Time, len(rows))
		for _, row := range rows {
			since[row[0]] = row.since()
		}
		slices.SortStableFunc(rows, func(a, b queueRow) int { return since[a[0]].Compare(since[b[0]]) })
	}
	return respond.JSON(w, http.StatusOK, wire.QueueRows{AsOf: stamp(queue.AsOf), Total: len(rows), Tasks: len(tasks), Rows: convert(through(shown, rows), newQueueRowReply)})
}
