package handlers

import (
	"context"
	"math"
	"net/http"
	"time"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/store"
)

func newOfferReply(o *store.Offer) wire.Offer {
	return wire.Offer{
		ID: o.ID(), Role: o.Member.Role, AgentID: o.Agent.ID, Hostname: o.Agent.Hostname, Attributes: o.Agent.Attributes,
		Domain: wire.Domain(o.Agent.Domain), Resources: bundleOf(o.Resources.Whole()), Reserved: reservedOf(&o.Resources),
		ExpiresAt: stamp(o.ExpiresAt()), Unavailability: newWindowReply(o.Agent.Maintenance),
	}
}

func (a *api) listOffers(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	id, after := idOf(r), q.text("after")
	// A framework has to answer every offer, so it gets them all unless it asks for pages.
	limit := q.limit(math.MaxInt)
	span := q.span("wait", maxWait)
	if err := q.err(); err != nil {
		return err
	}
	if err := a.wait(r, span, func(patience context.Context) error { return a.Store.AwaitOffers(patience, id, after) }); err != nil {
		return err
	}
	page := func(offers []*store.Offer) wire.OfferList {
		if len(offers) > limit {
			return wire.OfferList{Offers: convert(offers[:limit], newOfferReply), Next: offers[limit-1].ID()}
		}
		return wire.OfferList{Offers: convert(offers, newOfferReply)}
	}
	return answer(w, r, a.Store.View, page, func(s *store.State) ([]*store.Offer, error) { return s.Offers(id, after) })
}

func refusal(s *seconds) time.Duration {
	if s == nil {
		return store.DefaultRefusal
	}
	return s.duration()
}

type acceptRequest struct {
	OfferIDs      []string      `json:"offer_ids" validate:"required,min=1"`
	Tasks         []taskRequest `json:"tasks"`
	RefuseSeconds *seconds      `json:"refuse_seconds" validate:"omitnil,gte=0"`
}

func (a *api) accept(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[acceptRequest](w, r)
	if err != nil {
		return err
	}
	for i, task := range req.Tasks {
		if task.ID == nil {
			return problem.Invalid(problem.TaskArray.At(i, "id"), "is required, so that an accept is safe to retry")
		}
	}
	specs, err := taskSpecs(req.Tasks, problem.TaskArray)
	if err != nil {
		return err
	}
	return problem.TaskArray.Locate(answer(w, r, a.update, viewerOf(r).list, func(s *store.State) ([]store.TaskStatus, error) {
		return s.Accept(idOf(r), req.OfferIDs, specs, refusal(req.RefuseSeconds))
	}))
}

type declineRequest struct {
	OfferIDs      []string `json:"offer_ids" validate:"required"`
	RefuseSeconds *seconds `json:"refuse_seconds" validate:"omitnil,gte=0"`
}

type declineReply struct {
	Declined int `json:"declined"`
}

func (a *api) decline(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[declineRequest](w, r)
	if err != nil {
		return err
	}
	return answer(w, r, a.update, func(n int) declineReply { return declineReply{n} }, func(s *store.State) (int, error) {
		return s.Decline(idOf(r), req.OfferIDs, refusal(req.RefuseSeconds))
	})
}
