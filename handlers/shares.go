package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"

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
	within, limit := q.role(), q.limit(defaultPageSize)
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
	reply := wire.Shares{AsOf: stamp(shares.AsOf)}
	for _, share := range shares.Roles {
		if within != "" && !resources.InSubtree(share.Role, within) {
			continue
		}
		reply.Total++
		if reply.Total <= limit {
			reply.Roles = append(reply.Roles, newShareReply(share))
		}
	}
	return respond.JSON(w, http.StatusOK, reply)
}
