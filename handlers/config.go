package handlers

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	wire "github.com/allot/allot/api"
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

// override is a field for which null is not the same as being left out.
type override[T bool | string] struct {
	given bool
	value *T
}

func (o *override[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	o.given = true
	return json.UnmarshalDecode(dec, &o.value)
}

func (o override[T]) addTo(values map[string]*string, name string) {
	switch {
	case o.value != nil:
		values[name] = new(fmt.Sprint(*o.value))
	case o.given:
		values[name] = nil
	}
}

type configPatch struct {
	PerFrameworkMetrics override[bool]   `json:"publish_per_framework_metrics"`
	LogLevel            override[string] `json:"log_level"`
}

func (a *api) patchConfig(w http.ResponseWriter, r *http.Request) error {
	req, err := decode[configPatch](w, r)
	if err != nil {
		return err
	}
	if level := req.LogLevel.value; level != nil {
		if _, err := config.ParseLogLevel(*level); err != nil {
			return problem.Invalid("log_level", err.Error())
		}
	}
	values := map[string]*string{}
	req.PerFrameworkMetrics.addTo(values, "publish_per_framework_metrics")
	req.LogLevel.addTo(values, "log_level")
	if err := a.Settings.Override(values); err != nil {
		return err
	}
	return a.getConfig(w, r)
}

func (a *api) reloadConfig(w http.ResponseWriter, _ *http.Request) error {
	result, err := a.Settings.Reload()
	if err != nil {
		return problem.Invalid("config", err.Error())
	}
	return respond.JSON(w, http.StatusOK, wire.Reload(result))
}
