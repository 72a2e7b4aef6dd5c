package handlers

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/store"
)

// rule says who may call a route.
type rule struct {
	// open routes need no credentials, and are not counted against a rate limit.
	open bool
	// level is needed unless the caller is an admin. A rule without one admits nobody else.
	level access.Level
	// owns, if set, refuses a caller that did not register what the path's id names.
	owns func(*api, *store.State, access.Principal, string) error
	// leads admits a team lead past both of those. The handler must then keep it to its subtrees.
	leads bool
}

var (
	anyone       = rule{open: true}
	readers      = rule{level: access.Read}
	agents       = rule{level: access.Agent}
	ownAgent     = rule{level: access.Agent, owns: (*api).ownsAgent}
	frameworks   = rule{level: access.Framework}
	ownFramework = rule{level: access.Framework, owns: (*api).ownsFramework}
	admins       = rule{level: access.Admin}

	adminsAndLeads     = rule{level: access.Admin, leads: true}
	frameworksAndLeads = rule{level: access.Framework, leads: true}
	ownerAndLeads      = rule{level: access.Framework, owns: (*api).ownsFramework, leads: true}
)

func forbidden(detail string) *problem.Details {
	return &problem.Details{Status: http.StatusForbidden, Code: "forbidden", Detail: detail}
}

var errUnauthenticated = &problem.Details{
	Status: http.StatusUnauthorized, Code: "unauthenticated",
	Detail: `the credentials are missing or wrong; send a principal and its secret by HTTP Basic, or "Authorization: Bearer SECRET"`,
}

// guarded lets through the callers that a rule admits.
func (a *api) guarded(rule rule, next handler) handler {
	if rule.open {
		return next
	}
	return a.identified(func(w http.ResponseWriter, r *http.Request) error {
		v := visitOf(r)
		if refusal := a.Guard.Admit(v.caller.Name); refusal != nil {
			return errOverRate(refusal)
		}
		if rule.leads && v.caller.IsLead() {
			return next(w, r)
		}
		if err := needs(v.caller, rule.level); err != nil {
			return err
		}
		if id := idOf(r); rule.owns != nil && v.caller.Level != access.Admin {
			v.owns = func(s *store.State) error { return rule.owns(a, s, v.caller, id) }
			// This only spares reading the body. The check that counts is the one in update.
			if err := a.peek(v.owns); err != nil {
				return err
			}
		}
		return next(w, r)
	})
}

// identified finds out who is calling.
func (a *api) identified(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		caller, known := a.Guard.Identify(r)
		if !known {
			w.Header().Set("WWW-Authenticate", `Basic realm="allot", charset="UTF-8"`)
			w.Header().Add("WWW-Authenticate", `Bearer realm="allot"`)
			return errUnauthenticated
		}
		if !a.Guard.AnswersTo(r.Host) {
			return errForeignHost(r.Host)
		}
		visitOf(r).caller = caller
		return next(w, r)
	}
}

// stillKnown refuses a request that has outlasted its credentials, as a wait or a stream can.
func (a *api) stillKnown(r *http.Request) error {
	was := visitOf(r).caller
	if now, known := a.Guard.Identify(r); !known || now.Name != was.Name || now.Level != was.Level || now.Agent != was.Agent {
		return errUnauthenticated
	}
	return nil
}

func errOverRate(refusal *access.Refusal) error {
	whose := "this principal"
	if refusal.Shared {
		whose = "all callers that are not listed there together"
	}
	wait := max(1, int(math.Ceil(refusal.RetryAfter.Seconds())))
	return &problem.Details{
		Status: http.StatusTooManyRequests, Code: "rate_limited", RetryAfter: time.Duration(wait) * time.Second,
		Detail: fmt.Sprintf("rate_limits allows %s calls at a rate of %v a second, in bursts of %d; retry in %d s", whose, refusal.QPS, refusal.Capacity, wait),
	}
}

func needs(caller access.Principal, level access.Level) error {
	if caller.Level == access.Admin || caller.Level == level || level == access.Read {
		return nil
	}
	return forbidden(fmt.Sprintf("this call needs %s access, and the principal %q has %s access", level, caller.Name, caller.Level))
}

// peek makes a check without waiting for commits.
func (a *api) peek(check func(*store.State) error) (err error) {
	a.Store.Peek(func(s *store.State) { err = check(s) })
	return err
}

// update is [store.Store.Update] for a request. It checks ownership under the
// same lock as the change, since an id can pass to another principal at any time.
func (a *api) update(ctx context.Context, change func(*store.State) error) error {
	v := visitIn(ctx)
	return a.Store.Update(ctx, func(s *store.State) error {
		if err := v.mayChange(s); err != nil {
			return err
		}
		return change(s)
	})
}

func (v *visit) mayChange(s *store.State) error {
	if v.owns == nil {
		return nil
	}
	return v.owns(s)
}

func errNotOwner(caller access.Principal, kind, id string) error {
	return forbidden(fmt.Sprintf("the %s %q was not registered by the principal %q; only its owner or an admin may act on it", kind, id, caller.Name))
}

// ownsAgent lets an id pass that is not taken. A machine's own principal has its agent whoever registered it, and no other.
func (a *api) ownsAgent(s *store.State, caller access.Principal, id string) error {
	switch {
	case caller.Level == access.Admin, caller.Agent != "" && caller.Agent == id:
		return nil
	case caller.Agent != "":
		return forbidden(fmt.Sprintf("the principal %q is the machine %q, so it cannot act on the agent %.255q", caller.Name, caller.Agent, id))
	case a.Guard.IsBound(id):
		return forbidden(fmt.Sprintf("the agent %q has a principal of its own, and that is not %q", id, caller.Name))
	}
	if agent, err := s.Agent(id); err == nil && !caller.Owns(agent.Owner) {
		return errNotOwner(caller, "agent", id)
	}
	return nil
}

// ownsFramework lets an id pass that is not taken. One in the history is, since registering it would erase that.
func (*api) ownsFramework(s *store.State, caller access.Principal, id string) error {
	if caller.Level == access.Admin {
		return nil
	}
	if framework, err := s.FrameworkCensus(id); err == nil && !caller.Owns(framework.Owner) {
		return errNotOwner(caller, "framework", id)
	}
	return nil
}

func mayUseRoles(caller access.Principal, roles []string) error {
	for _, role := range roles {
		// A role that is not valid is left for the store to explain.
		if !caller.MayUse(role) && store.CheckRole(role) == nil {
			return forbidden(fmt.Sprintf("the role %.255q is outside the subtrees of the principal %q, which are %.500s; set \"roles\" within them",
				role, caller.Name, fmt.Sprintf("%q", caller.Roles)))
		}
	}
	return nil
}

// mayGiveUser refuses to change a framework's user from old to next, unless that gives the caller's own to one that has none.
func mayGiveUser(caller access.Principal, old, next string) error {
	if caller.Level == access.Admin || next == old || old == "" && next == caller.User {
		return nil
	}
	return forbidden(fmt.Sprintf("only an admin may give a framework another user, or none, and the principal %q asks for %.255q; leave \"user\" out", caller.Name, next))
}

// lingering returns the request of a wait or stream. Only an owner's or admin's counts as a heartbeat, or renews a lease.
func (a *api) lingering(r *http.Request) (*http.Request, error) {
	caller := visitOf(r).caller
	if needs(caller, access.Framework) != nil || a.peek(func(s *store.State) error { return a.ownsFramework(s, caller, idOf(r)) }) != nil {
		r = r.WithContext(store.Passively(r.Context()))
	}
	return r, refuseOtherOrigin(r)
}
