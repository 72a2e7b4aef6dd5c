package handlers

import (
	"net/http"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func newEstimateReply(e allocation.Estimate) wire.Estimate {
	return wire.Estimate{Position: e.Position, StartAt: stamp(e.StartAt), Basis: string(e.Basis)}
}

// queueFilter selects the first so many tasks of a role's subtree, a framework and a user. An empty name selects all.
type queueFilter struct {
	role, framework, user string
	limit                 int
}

// reply keeps each task's position in the whole queue, so that it says how many are ahead.
func (f queueFilter) reply(queue *allocation.Queue) wire.Queue {
	reply := wire.Queue{AsOf: stamp(queue.AsOf)}
	for _, queued := range queue.Tasks {
		t := queued.Task
		if !f.matches(t) {
			continue
		}
		reply.Total++
		if reply.Total <= f.limit {
			reply.Tasks = append(reply.Tasks, wire.QueuedTask{
				FrameworkID: t.FrameworkID, ID: t.ID, Role: t.Role, User: t.User, Estimate: newEstimateReply(queued.Estimate),
			})
		}
	}
	return reply
}

func (f queueFilter) matches(t *store.Task) bool {
	return (f.role == "" || resources.InSubtree(t.Role, f.role)) && (f.framework == "" || t.FrameworkID == f.framework) &&
		(f.user == "" || t.User == f.user)
}

func (a *api) getQueue(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	filter := queueFilter{q.role(), q.text("framework"), q.text("user"), q.limit(defaultPageSize)}
	if err := q.err(); err != nil {
		return err
	}
	queue, err := a.Ticker.Queue(r.Context())
	if err != nil {
		return err
	}
	// The view comes last, so that all the queue shows is durable by the time of the reply.
	if err := a.Store.View(r.Context(), func(s *store.State) (err error) {
		if filter.framework != "" {
			_, err = s.FrameworkCensus(filter.framework)
		}
		return err
	}); err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, filter.reply(queue))
}
