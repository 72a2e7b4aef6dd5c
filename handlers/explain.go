package handlers

import (
	"net/http"

	"github.com/allot/allot/allocation"
	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
)

func newExplanationReply(e allocation.Explanation) wire.Explanation {
	reasons := convert(e.Reasons, func(r allocation.Reason) wire.Reason { return wire.Reason(r) })
	return wire.Explanation{Summary: e.Summary, Reasons: reasons, Estimate: newEstimateReply(e.Estimate)}
}

func (a *api) explainTask(w http.ResponseWriter, r *http.Request) error {
	explanation, err := a.Ticker.ExplainTask(r.Context(), idOf(r), pathParam(r, "task"))
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, newExplanationReply(explanation))
}

func (a *api) explainFramework(w http.ResponseWriter, r *http.Request) error {
	explanation, err := a.Ticker.ExplainFramework(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, newExplanationReply(explanation))
}
