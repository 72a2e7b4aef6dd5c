package handlers

import (
	"net/http"
	"slices"
	"strings"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

func (a *api) deleteTask(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	grace := q.span("grace_seconds", maxSpan)
	if err := q.err(); err != nil {
		return err
	}
	caller, framework, id := visitOf(r).caller, idOf(r), pathParam(r, "task")
	return noContent(w, a.update(r.Context(), func(s *store.State) error {
		switch asLead, err := onlyLeads(s, caller, framework, id); {
		case err != nil:
			return err
		case asLead:
			return s.CancelTask(framework, id, grace)
		}
		return s.KillTask(framework, id, grace)
	}))
}

func (a *api) deleteTasks(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	filter := q.taskFilter()
	filter.FrameworkID = q.text("framework")
	filters := slices.Clone(q.known)
	grace := q.span("grace_seconds", maxSpan)
	// A misspelt filter is named before the lack of one.
	if q.err() == nil {
		q.requireFilter(filters)
	}
	if err := q.err(); err != nil {
		return err
	}
	caller := visitOf(r).caller
	deleted, err := a.Store.CancelTasks(r.Context(), filter, grace, func(owner, role string) bool { return caller.Leads(role) || actsFor(caller, owner) })
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, wire.Deleted{Deleted: deleted})
}

// requireFilter refuses a query that has none of the filters, or an empty one, such as a shell makes of an unset variable.
func (q *query) requireFilter(filters []string) {
	if !slices.ContainsFunc(filters, q.values.Has) {
		q.fail("query", "needs at least one of the filters "+strings.Join(filters, ", ")+"; to end every task, give active=true")
	}
	for _, name := range filters {
		if slices.Contains(q.values[name], "") {
			q.fail(name, "is empty, and could select more than was meant; give a value, or leave it out")
		}
	}
}
