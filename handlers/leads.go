package handlers

import (
	"fmt"
	"net/http"

	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/store"
)

// This file keeps team leads to their subtrees.

// maySet refuses a change to the settings of roles, unless all are strictly below a top of the caller's.
func maySet(caller access.Principal, roles ...string) error {
	if caller.Level == access.Admin {
		return nil
	}
	for _, role := range roles {
		// A role that is not valid is left for the store to explain.
		if caller.TopAbove(role) == "" && store.CheckRole(role) == nil {
			return forbidden(fmt.Sprintf("the principal %q may set quotas, weights and rules only strictly below %.500s, and the role %.255q is not; ask an admin",
				caller.Name, fmt.Sprintf("%q", caller.Manages), role))
		}
	}
	return nil
}

// settableRole is [roleParam] for a call that changes the role's settings.
func settableRole(r *http.Request) (string, error) {
	role, err := roleParam(r)
	if err != nil {
		return "", err
	}
	return role, maySet(visitOf(r).caller, role)
}

// actsFor reports whether the caller has the rights of a framework's own client.
func actsFor(caller access.Principal, owner string) bool {
	return caller.Level == access.Admin || caller.Level == access.Framework && caller.Owns(owner)
}

// onlyLeads reports whether the caller's right to a task is just a lead's, and refuses a caller that has none.
func onlyLeads(s *store.State, caller access.Principal, frameworkID, id string) (bool, error) {
	// The route's rule has checked everyone else.
	if !caller.IsLead() {
		return false, nil
	}
	framework, err := s.FrameworkCensus(frameworkID)
	if err != nil || actsFor(caller, framework.Owner) {
		return false, err
	}
	task, err := s.Task(frameworkID, id)
	if err == nil && !caller.Leads(task.Role) {
		err = forbidden(fmt.Sprintf("the task %q is in the role %.255q, which is outside the subtrees that the principal %q manages: %.500s",
			id, task.Role, caller.Name, fmt.Sprintf("%q", caller.Manages)))
	}
	return true, err
}

func errLeadsOnlyReprioritise(caller access.Principal) error {
	return forbidden(fmt.Sprintf(`the principal %q leads this task's role but does not own its framework, so it must give "priority", and beside it only "if_state"`, caller.Name))
}

func errLeadsCannotForce(caller access.Principal) error {
	return forbidden(fmt.Sprintf("only an admin may force a quota, and the principal %q is none; leave force out", caller.Name))
}
