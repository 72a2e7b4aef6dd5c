package handlers

import (
	"net/http"
	"strconv"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/config"
)

func (a *api) getConfig(w http.ResponseWriter, _ *http.Request) error {
	settings := map[string]config.Entry{}
	for _, entry := range a.Settings.InForce() {
		settings[entry.Name] = entry
	}
	return respond.JSON(w, http.StatusOK, settings)
}

type configPatch struct {
	PerFrameworkMetrics *bool   `json:"publish_per_framework_metrics"`
	LogLevel            *string `json:"log_level"`
}

func (a *api) patchConfig(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[configPatch](w, r)
	if err != nil {
		return err
	}
	values := map[string]string{}
	if req.PerFrameworkMetrics != nil {
		values["publish_per_framework_metrics"] = strconv.FormatBool(*req.PerFrameworkMetrics)
	}
	if req.LogLevel != nil {
		if _, err := config.ParseLogLevel(*req.LogLevel); err != nil {
			return problem.Invalid("log_level", err.Error())
		}
		values["log_level"] = *req.LogLevel
	}
	if err := a.Settings.Override(values); err != nil {
		return err
	}
	return a.getConfig(w, r)
}

type reloadReply struct {
	Changed []string `json:"changed"`
	Ignored []string `json:"ignored"`
}

func (a *api) reloadConfig(w http.ResponseWriter, _ *http.Request) error {
	changed, ignored, err := a.Settings.Reload()
	if err != nil {
		return problem.Invalid("config", err.Error())
	}
	return respond.JSON(w, http.StatusOK, reloadReply{changed, ignored})
}
