package handlers

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/allot/allot"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/page"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/version"
	"github.com/allot/allot/store"
)

type runReply struct {
	Offers     int     `json:"offers"`
	Placed     int     `json:"placed"`
	DurationMS float64 `json:"duration_ms"`
}

func (a *api) runAllocator(w http.ResponseWriter, r *http.Request) error {
	started := time.Now()
	result, err := a.Ticker.Run()
	if err != nil {
		return err
	}
	took := time.Since(started)
	// An empty update waits for the run's commit, and fails if that does.
	if err := a.update(r.Context(), func(*store.State) error { return nil }); err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, runReply{result.Offers, result.Placed, float64(took.Microseconds()) / 1000})
}

func whoAmI(w http.ResponseWriter, r *http.Request) error {
	p := visitOf(r).caller
	return respond.JSON(w, http.StatusOK, wire.Caller{Principal: p.Name, Access: string(p.Level), User: p.User, Agent: p.Agent, Roles: p.Roles, Manages: p.Manages})
}

type statusReply struct {
	Status string `json:"status"`
}

func (*api) health(w http.ResponseWriter, _ *http.Request) error {
	return respond.JSON(w, http.StatusOK, statusReply{"ok"})
}

func (a *api) ready(w http.ResponseWriter, _ *http.Request) error {
	if err := a.Store.Ready(); err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, statusReply{"ready"})
}

func (*api) version(w http.ResponseWriter, _ *http.Request) error {
	return respond.JSON(w, http.StatusOK, version.Current())
}

func (*api) contract(w http.ResponseWriter, _ *http.Request) error {
	respond.Send(w, http.StatusOK, "application/yaml", []byte(allot.OpenAPI))
	return nil
}

// signedIn has a browser ask for credentials, and leaves a page and not JSON behind a dialog that is cancelled.
func (a *api) signedIn(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := a.identified(next)(w, r)
		if errors.Is(err, errUnauthenticated) && strings.Contains(r.Header.Get("Accept"), "text/html") {
			page.SignIn(w)
			return nil
		}
		return err
	}
}

func dashboard(w http.ResponseWriter, r *http.Request) error {
	page.Handler().ServeHTTP(w, r)
	return nil
}
