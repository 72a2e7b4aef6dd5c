package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

func newShareReply(s allocation.RoleShare) wire.RoleShare {
	return wire.RoleShare{
		Role: s.Role, Allocated: scalarsOf(s.Allocated), Due: scalarsOf(s.Due), Pending: scalarsOf(s.Pending),
		DominantShare: s.DominantShare, PastShare: s.PastShare,
	}
}

func (a *api) getShares(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	within, shown := q.role(), q.window()
	if err := q.err(); err != nil {
		return err
	}
	shares, err := a.Ticker.Shares(r.Context())
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: placing all tasks afresh took too long; /v1/roles has all but what is due", store.ErrUnavailable)
	}
	if err != nil {
		return err
	}
	roles := slices.DeleteFunc(slices.Clone(shares.Roles), func(s allocation.RoleShare) bool { return within != "" && !resources.InSubtree(s.Role, within) })
	return respond.JSON(w, http.StatusOK, wire.Shares{AsOf: stamp(shares.AsOf), Total: len(roles), Roles: convert(through(shown, roles), newShareReply)})
}
