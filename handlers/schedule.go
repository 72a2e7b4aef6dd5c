package handlers

import (
	"fmt"
	"net/http"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
)

const (
	maxScheduledAgents = 200
	maxStaysOfAnAgent  = 500
)

func newStayReply(s *allocation.Stay) wire.Stay {
	t := s.Task
	return wire.Stay{
		FrameworkID: t.FrameworkID, ID: t.ID, Name: t.Name, Role: t.Role, User: t.User, State: wire.TaskState(t.State), Held: s.Held, Evicted: s.Evicted,
		Resources: bundleOf(t.Resources().Whole()), GPUIndices: s.GPUIndices,
		StartAt: stamp(s.StartAt), StartBasis: string(s.StartBasis), EndAt: stamp(s.EndAt), EndBasis: string(s.EndBasis),
	}
}

// shownStays returns the first stays of an agent, and the holds among the rest.
func shownStays(stays []*allocation.Stay) (shown []*allocation.Stay) {
	for i, stay := range stays {
		if i < maxStaysOfAnAgent || stay.Held {
			shown = append(shown, stay)
		}
	}
	return shown
}

func (a *api) getSchedule(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	ids := q.all("agent")
	if err := q.err(); err != nil {
		return err
	}
	if len(ids) == 0 || len(ids) > maxScheduledAgents {
		return problem.Invalid("agent", fmt.Sprintf("must be given from 1 to %d times", maxScheduledAgents))
	}
	queue, err := a.queue(r, "")
	if err != nil {
		return err
	}
	agents := convert(ids, func(id string) wire.AgentSchedule {
		stays := queue.Stays[id]
		return wire.AgentSchedule{ID: id, Total: len(stays), Tasks: convert(shownStays(stays), newStayReply)}
	})
	return respond.JSON(w, http.StatusOK, wire.Schedule{AsOf: stamp(queue.AsOf), KnownUntil: stamp(queue.KnownUntil), Agents: agents})
}
