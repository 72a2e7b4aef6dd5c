package handlers

import (
	"cmp"
	"net/http"
	"time"

	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type frameworkRequest struct {
	ID               *string            `json:"id"`
	Name             string             `json:"name" validate:"required"`
	User             *string            `json:"user"`
	Roles            []string           `json:"roles"`
	Mode             store.Mode         `json:"mode"`
	SuppressedRoles  []string           `json:"suppressed_roles"`
	Capabilities     []string           `json:"capabilities"`
	Constraints      store.Constraints  `json:"constraints"`
	Minimum          *resources.Minimum `json:"min_allocatable_resources"`
	HeartbeatTimeout seconds            `json:"heartbeat_timeout_seconds" validate:"gte=0,lte=31536000"`
}

type frameworkReply struct {
	ID               string             `json:"id"`
	Name             string             `json:"name"`
	User             string             `json:"user,omitzero"`
	Roles            []string           `json:"roles"`
	Mode             store.Mode         `json:"mode"`
	SuppressedRoles  []string           `json:"suppressed_roles"`
	Capabilities     []string           `json:"capabilities"`
	Constraints      store.Constraints  `json:"constraints"`
	Minimum          *resources.Minimum `json:"min_allocatable_resources,omitzero"`
	Active           bool               `json:"active"`
	HeartbeatTimeout float64            `json:"heartbeat_timeout_seconds,omitzero"`
	amounts
	Principal    string    `json:"principal,omitzero"`
	RegisteredAt time.Time `json:"registered_at"`
	CompletedAt  time.Time `json:"completed_at,omitzero"`
}

func newFrameworkReply(f store.FrameworkStatus) frameworkReply {
	return frameworkReply{
		ID: f.ID, Name: f.Name, User: f.User, Roles: f.Roles, Mode: f.Mode, SuppressedRoles: f.SuppressedRoles, Capabilities: f.Capabilities,
		Constraints: f.Constraints, Minimum: f.Minimum, Active: f.Active, HeartbeatTimeout: f.HeartbeatTimeout.Seconds(), amounts: amounts(f.Usage),
		Principal: f.Owner, RegisteredAt: stamp(f.RegisteredAt), CompletedAt: stamp(f.CompletedAt),
	}
}

type frameworkList struct {
	Frameworks []frameworkReply `json:"frameworks"`
	Next       string           `json:"next,omitempty"`
}

func (a *api) addFramework(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[frameworkRequest](w, r)
	if err != nil {
		return err
	}
	caller := visitOf(r).caller
	if req.Roles == nil {
		req.Roles = []string{"*"}
	}
	user := *cmp.Or(req.User, &caller.User)
	if err := cmp.Or(mayUseRoles(caller, req.Roles), mayGiveUser(caller, caller.User, user)); err != nil {
		return err
	}
	spec := store.FrameworkSpec{
		ID: idOrNew(req.ID), Owner: caller.Name, Name: req.Name, User: user, Roles: req.Roles, Mode: req.Mode, SuppressedRoles: req.SuppressedRoles,
		Capabilities: req.Capabilities, Constraints: req.Constraints, Minimum: req.Minimum, HeartbeatTimeout: req.HeartbeatTimeout.duration(),
	}
	var framework store.FrameworkStatus
	var created bool
	if err := a.update(r.Context(), func(s *store.State) (err error) {
		if err := ownsFramework(s, caller, spec.ID); err != nil {
			return err
		}
		// A retry that names no user suits whichever the framework has. It may date from before its principal had one.
		if old, err := s.Framework(spec.ID); err == nil && req.User == nil {
			spec.User = old.User
		}
		framework, created, err = s.AddFramework(spec)
		return err
	}); err != nil {
		return err
	}
	return respond.JSON(w, createdStatus(created), newFrameworkReply(framework))
}

func (a *api) listFrameworks(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	completed, page := q.flag("completed"), q.page()
	if err := q.err(); err != nil {
		return err
	}
	frameworks, next, err := viewPage(r, a.Store, page, func(s *store.State, page store.Page) ([]store.FrameworkStatus, string) {
		return s.Frameworks(completed, page)
	})
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, frameworkList{convert(frameworks, newFrameworkReply), next})
}

func (a *api) getFramework(w http.ResponseWriter, r *http.Request) error {
	return answer(w, r, a.Store.View, newFrameworkReply, func(s *store.State) (store.FrameworkStatus, error) { return s.Framework(idOf(r)) })
}

func (a *api) frameworkHeartbeat(w http.ResponseWriter, r *http.Request) error {
	return answer(w, r, a.update, newFrameworkReply, func(s *store.State) (store.FrameworkStatus, error) { return s.FrameworkHeartbeat(idOf(r)) })
}

type frameworkPatch struct {
	Active       *bool              `json:"active"`
	User         *string            `json:"user"`
	Roles        *[]string          `json:"roles"`
	Mode         *store.Mode        `json:"mode"`
	Capabilities *[]string          `json:"capabilities"`
	Constraints  *store.Constraints `json:"constraints"`

	Name             *string                      `json:"name" validate:"omitnil,min=1"`
	SuppressedRoles  *[]string                    `json:"suppressed_roles"`
	Minimum          removable[resources.Minimum] `json:"min_allocatable_resources"`
	HeartbeatTimeout *seconds                     `json:"heartbeat_timeout_seconds" validate:"omitnil,gte=0,lte=31536000"`
}

func (a *api) patchFramework(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[frameworkPatch](w, r)
	if err != nil {
		return err
	}
	if req.Roles != nil {
		if err := mayUseRoles(visitOf(r).caller, *req.Roles); err != nil {
			return err
		}
	}
	patch := store.FrameworkPatch{
		Active: req.Active, User: req.User, Roles: req.Roles, Mode: req.Mode, Capabilities: req.Capabilities, Constraints: req.Constraints,
		Name: req.Name, SuppressedRoles: req.SuppressedRoles, HeartbeatTimeout: req.HeartbeatTimeout.ifGiven(),
	}
	if req.Minimum.given {
		patch.Minimum = &req.Minimum.value
	}
	return answer(w, r, a.update, newFrameworkReply, func(s *store.State) (store.FrameworkStatus, error) {
		if old, err := s.Framework(idOf(r)); err == nil && req.User != nil {
			if err := mayGiveUser(visitOf(r).caller, old.User, *req.User); err != nil {
				return old, err
			}
		}
		return s.UpdateFramework(idOf(r), patch)
	})
}

type rolesRequest struct {
	Roles []string `json:"roles"`
}

func (a *api) suppression(change func(*store.State, string, []string) (store.FrameworkStatus, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		req, err := decode[rolesRequest](w, r)
		if err != nil {
			return err
		}
		return answer(w, r, a.update, newFrameworkReply, func(s *store.State) (store.FrameworkStatus, error) {
			return change(s, idOf(r), req.Roles)
		})
	}
}
