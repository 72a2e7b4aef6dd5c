package handlers

import (
	"net/http"

	"github.com/allot/allot/handlers/internal/mesos"
	"github.com/allot/allot/internal/access"
)

// mesosRoutes puts Mesos's endpoints behind the same credentials and limits as Allot's own.
func (a *api) mesosRoutes() (routes []route) {
	parts := mesos.Parts{
		Store: a.Store, Metrics: a.Metrics, Settings: a.Settings, ReadBody: readBody,
		RequireAdmin: func(r *http.Request) error { return needs(visitOf(r).caller, access.Admin) },
	}
	for _, m := range mesos.Routes(parts) {
		r := route{method: m.Method, pattern: m.Pattern, handle: withMesosErrors(m.Handle), query: m.Method == http.MethodGet, rule: readers}
		if m.Admin {
			r.rule = admins
		}
		routes = append(routes, r)
	}
	return routes
}

// withMesosErrors answers an error as Mesos does, and keeps it for the request's line in the log.
func withMesosErrors(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := next(w, r); err != nil {
			visitOf(r).err = err
			mesos.WriteError(w, err)
		}
		return nil
	}
}
