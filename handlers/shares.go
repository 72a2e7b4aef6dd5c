package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type sharesReply struct {
	AsOf  time.Time              `json:"as_of"`
	Total int                    `json:"total"`
	Roles []allocation.RoleShare `json:"roles"`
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
	reply := sharesReply{AsOf: stamp(shares.AsOf)}
	for _, share := range shares.Roles {
		if within != "" && !resources.InSubtree(share.Role, within) {
			continue
		}
		reply.Total++
		if reply.Total <= limit {
			reply.Roles = append(reply.Roles, share)
		}
	}
	return respond.JSON(w, http.StatusOK, reply)
}
