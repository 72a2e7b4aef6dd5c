package handlers

import (
	"net/http"
	"time"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
)

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func createdStatus(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// convert applies to to each member of a list.
func convert[From, To any](list []From, to func(From) To) []To {
	out := make([]To, len(list))
	for i, member := range list {
		out[i] = to(member)
	}
	return out
}

// stamp returns a time as replies carry it.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		writeProblem(w, r, err)
	}
}

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	visitOf(r).err = err
	p := problem.For(err)
	p.AdviseRetry(w)
	// A problem always encodes.
	body, _ := respond.Marshal(p.Body())
	respond.Send(w, p.Status, "application/problem+json", body)
}
