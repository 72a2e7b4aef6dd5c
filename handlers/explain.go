package handlers

import (
	"net/http"

	"github.com/allot/allot/handlers/internal/respond"
)

func (a *api) explainTask(w http.ResponseWriter, r *http.Request) error {
	explanation, err := a.Ticker.ExplainTask(r.Context(), idOf(r), pathParam(r, "task"))
	if err != nil {
		return err
	}
	explanation.StartAt = stamp(explanation.StartAt)
	return respond.JSON(w, http.StatusOK, explanation)
}

func (a *api) explainFramework(w http.ResponseWriter, r *http.Request) error {
	explanation, err := a.Ticker.ExplainFramework(r.Context(), idOf(r))
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, explanation)
}
