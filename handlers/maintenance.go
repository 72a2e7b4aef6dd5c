package handlers

import (
	"fmt"
	"net/http"
	"time"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/store"
)

type windowRequest struct {
	Start           string   `json:"start" validate:"required"`
	DurationSeconds *seconds `json:"duration_seconds" validate:"omitnil,gt=0,lte=31536000"`
	Reason          *string  `json:"reason"`
}

func (req *windowRequest) window() (*store.Window, error) {
	// Within these years, the time until a window always fits a duration.
	const firstYear, lastYear = 1970, 2200
	start, err := time.Parse(time.RFC3339, req.Start)
	if err != nil || start.Year() < firstYear || start.Year() > lastYear {
		return nil, problem.Invalid("start", fmt.Sprintf("%.40q is not a time such as 2030-01-31T22:00:00Z, from %d to %d", req.Start, firstYear, lastYear))
	}
	window := &store.Window{Start: stamp(start)}
	if req.DurationSeconds != nil {
		window.Duration = req.DurationSeconds.duration()
	}
	return window, nil
}

func newWindowReply(w *store.Window) *wire.Window {
	if w == nil {
		return nil
	}
	return &wire.Window{Start: stamp(w.Start), Duration: secondsOf(w.Duration)}
}

func newMaintenanceReply(a *store.AgentStatus) *wire.Maintenance {
	if a.Maintenance == nil {
		return nil
	}
	return &wire.Maintenance{Window: *newWindowReply(a.Maintenance), Answers: a.Answers}
}

func (a *api) putMaintenance(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[windowRequest](w, r)
	if err != nil {
		return err
	}
	window, err := req.window()
	if err != nil {
		return err
	}
	return answer(w, r, a.update, newAgentReply, func(s *store.State) (store.AgentStatus, error) {
		return s.SetMaintenanceFor(idOf(r), window, req.Reason)
	})
}

func removeMaintenance(s *store.State, id string) error {
	_, err := s.SetMaintenance(id, nil)
	return err
}

type inverseOfferReply struct {
	ID             string       `json:"id"`
	AgentID        string       `json:"agent_id"`
	Hostname       string       `json:"hostname"`
	Unavailability *wire.Window `json:"unavailability"`
}

func newInverseOfferReply(o *store.InverseOffer) inverseOfferReply {
	return inverseOfferReply{o.ID, o.Agent.ID, o.Agent.Hostname, newWindowReply(o.Agent.Maintenance)}
}

type inverseOfferList struct {
	InverseOffers []inverseOfferReply `json:"inverse_offers"`
}

func newInverseOfferList(offers []*store.InverseOffer) inverseOfferList {
	return inverseOfferList{convert(offers, newInverseOfferReply)}
}

func (a *api) listInverseOffers(w http.ResponseWriter, r *http.Request) error {
	return answer(w, r, a.Store.View, newInverseOfferList, func(s *store.State) ([]*store.InverseOffer, error) { return s.InverseOffers(idOf(r)) })
}

type inverseOfferAnswer struct {
	Accept        *bool    `json:"accept" validate:"required"`
	RefuseSeconds *seconds `json:"refuse_seconds" validate:"omitnil,gte=0"`
}

func (a *api) answerInverseOffer(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[inverseOfferAnswer](w, r)
	if err != nil {
		return err
	}
	return answer(w, r, a.update, newInverseOfferReply, func(s *store.State) (*store.InverseOffer, error) {
		return s.AnswerInverseOffer(idOf(r), pathParam(r, "offer"), *req.Accept, refusal(req.RefuseSeconds))
	})
}
