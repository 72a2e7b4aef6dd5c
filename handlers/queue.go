package handlers

import (
	"net/http"
	"slices"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func newEstimateReply(e allocation.Estimate) wire.Estimate {
	return wire.Estimate{Position: e.Position, StartAt: stamp(e.StartAt), Basis: string(e.Basis)}
}

// newQueuedReply keeps a task's position in the whole queue, so that it says how many are ahead.
func newQueuedReply(queued *allocation.QueuedTask) wire.QueuedTask {
	t := queued.Task
	return wire.QueuedTask{FrameworkID: t.FrameworkID, ID: t.ID, Role: t.Role, User: t.User, Estimate: newEstimateReply(queued.Estimate)}
}

// queueFilter selects the tasks of a role's subtree, a framework, a user and a search. An empty one selects all.
type queueFilter struct {
	role, framework, user string
	words                 search
}

func (q *query) queueFilter() queueFilter {
	return queueFilter{q.role(), q.text("framework"), q.text("user"), q.search()}
}

func (f queueFilter) of(queue *allocation.Queue) (selected []*allocation.QueuedTask) {
	for i := range queue.Tasks {
		if t := queue.Tasks[i].Task; (f.role == "" || resources.InSubtree(t.Role, f.role)) && (f.framework == "" || t.FrameworkID == f.framework) &&
			(f.user == "" || t.User == f.user) && f.words.finds(t) {
			selected = append(selected, &queue.Tasks[i])
		}
	}
	return selected
}

// queue returns the queue once all that it shows is durable. It refuses a framework that there is not, unless that is "".
func (a *api) queue(r *http.Request, framework string) (*allocation.Queue, error) {
	queue, err := a.Ticker.Queue(r.Context())
	if err != nil {
		return nil, err
	}
	return queue, a.Store.View(r.Context(), func(s *store.State) (err error) {
		if framework != "" {
			_, err = s.FrameworkCensus(framework)
		}
		return err
	})
}

func (a *api) getQueue(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	filter, row, shown := q.queueFilter(), q.text("row"), q.window()
	if err := q.err(); err != nil {
		return err
	}
	queue, err := a.queue(r, filter.framework)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, newQueueReply(queue, filter, row, shown))
}

func newQueueReply(queue *allocation.Queue, filter queueFilter, row string, shown window) wire.Queue {
	tasks := filter.of(queue)
	if row != "" {
		rows := rowsOf(tasks)
		tasks = nil
		if i := slices.IndexFunc(rows, func(each queueRow) bool { return each.id() == row }); i >= 0 {
			tasks = rows[i]
		}
	}
	return wire.Queue{AsOf: stamp(queue.AsOf), Total: len(tasks), Tasks: convert(through(shown, tasks), newQueuedReply)}
}
