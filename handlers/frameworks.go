package handlers

import (
	"cmp"
	"net/http"

	wire "github.com/allot/allot/api"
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

func newFrameworkReply(f store.FrameworkStatus) wire.Framework {
	reply := wire.Framework{
		ID: f.ID, Name: f.Name, User: f.User, Roles: f.Roles, Mode: wire.Mode(f.Mode), SuppressedRoles: f.SuppressedRoles,
		Capabilities: f.Capabilities, Constraints: constraintsOf(f.Constraints), Active: f.Active, HeartbeatTimeout: secondsOf(f.HeartbeatTimeout),
		Allocated: scalarsOf(f.Allocated), Offered: scalarsOf(f.Offered), Pending: scalarsOf(f.Pending), PendingTasks: f.PendingTasks,
		Principal: f.Owner, RegisteredAt: stamp(f.RegisteredAt), CompletedAt: stamp(f.CompletedAt),
	}
	if f.Minimum != nil {
		reply.MinAllocatable = new(f.Minimum.String())
	}
	return reply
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
		if err := a.ownsFramework(s, caller, spec.ID); err != nil {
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
	return respond.JSON(w, http.StatusOK, wire.FrameworkList{Frameworks: convert(frameworks, newFrameworkReply), Next: next})
}

func (a *api) getFramework(w http.ResponseWriter, r *http.Request) error {
	return answer(w, r, a.Store.View, newFrameworkReply, func(s *store.State) (store.FrameworkStatus, error) { return s.Framework(idOf(r)) })
}

func (a *api) frameworkHeartbeat(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[wire.Heartbeat](w, r)
	if err != nil {
		return err
	}
	return answer(w, r, a.update, newFrameworkReply, func(s *store.State) (store.FrameworkStatus, error) {
		framework, err := s.FrameworkHeartbeat(idOf(r))
		if err == nil {
			s.RenewLeases(idOf(r), req.Renew)
		}
		return framework, err
	})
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
