package mesos

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
)

type call struct {
	Type          string       `json:"type"`
	GetMetrics    *struct{}    `json:"get_metrics"`
	UpdateQuota   *quotaUpdate `json:"update_quota"`
	UpdateWeights *weightInfos `json:"update_weights"`
}

type weightInfos struct {
	Weights []weightInfo `json:"weight_infos,omitempty"`
}

type response struct {
	Type    string       `json:"type"`
	Health  *health      `json:"get_health,omitzero"`
	Metrics *metricList  `json:"get_metrics,omitzero"`
	Quota   *quotaStatus `json:"get_quota,omitzero"`
	Roles   *roleInfos   `json:"get_roles,omitzero"`
	Weights *weightInfos `json:"get_weights,omitzero"`
}

type health struct {
	Healthy bool `json:"healthy"`
}

type quotaStatus struct {
	Status quotaList `json:"status"`
}

const callTypes = "GET_HEALTH, GET_METRICS, GET_QUOTA, GET_ROLES, GET_WEIGHTS, UPDATE_QUOTA and UPDATE_WEIGHTS"

func (a *api) serveCall(w http.ResponseWriter, r *http.Request) error {
	if err := refuseProtobuf(r.Header); err != nil {
		return err
	}
	req, err := decode[call](a, w, r)
	// The one route serves both reads and writes.
	if err == nil && strings.HasPrefix(req.Type, "UPDATE_") {
		err = a.RequireAdmin(r)
	}
	switch {
	case err != nil:
		return err
	case req.Type == "GET_METRICS" && req.GetMetrics == nil, req.Type == "UPDATE_QUOTA" && req.UpdateQuota == nil,
		req.Type == "UPDATE_WEIGHTS" && req.UpdateWeights == nil:
		return problem.Invalid(strings.ToLower(req.Type), "is required")
	case req.Type == "UPDATE_QUOTA":
		return a.updateQuotas(r, req.UpdateQuota)
	case req.Type == "UPDATE_WEIGHTS":
		return a.updateWeights(r, req.UpdateWeights.Weights, "update_weights.weight_infos[%d].")
	}
	reply, err := a.serveGet(r, req.Type)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, reply)
}

func refuseProtobuf(header http.Header) error {
	const detail = "this server speaks application/json only"
	if strings.Contains(header.Get("Content-Type"), "protobuf") {
		return &problem.Details{Status: http.StatusUnsupportedMediaType, Detail: detail}
	}
	if accept := header.Get("Accept"); accept != "" && !strings.Contains(accept, "application/json") && !strings.Contains(accept, "/*") {
		return &problem.Details{Status: http.StatusNotAcceptable, Detail: detail}
	}
	return nil
}

func (a *api) serveGet(r *http.Request, kind string) (reply response, err error) {
	reply.Type = kind
	switch kind {
	case "GET_HEALTH":
		reply.Health = &health{true}
	case "GET_METRICS":
		reply.Metrics, err = a.getMetrics()
	case "GET_QUOTA":
		reply.Quota = &quotaStatus{}
		reply.Quota.Status, err = a.getQuotas(r)
	case "GET_ROLES":
		reply.Roles, err = a.getRoleInfos(r)
	case "GET_WEIGHTS":
		reply.Weights = &weightInfos{}
		reply.Weights.Weights, err = a.getWeights(r)
	case "UNKNOWN":
		err = &problem.Details{Status: http.StatusNotImplemented, Detail: "the calls are " + callTypes}
	default:
		err = problem.Invalid("type", fmt.Sprintf("%.40q is not a call here; the calls are %s", kind, callTypes))
	}
	return reply, err
}

type metric struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

type metricList struct {
	Metrics []metric `json:"metrics"`
}

func (a *api) getMetrics() (*metricList, error) {
	var values map[string]float64
	err := json.Unmarshal(a.Metrics.Snapshot(""), &values)
	names := slices.Sorted(maps.Keys(values))
	return &metricList{convert(names, func(name string) metric { return metric{name, values[name]} })}, err
}

type roleInfo struct {
	Name       string            `json:"name"`
	Weight     float64           `json:"weight"`
	Frameworks []wrapped[string] `json:"frameworks,omitempty"`
	Resources  []scalar          `json:"resources,omitempty"`
}

type roleInfos struct {
	Roles []roleInfo `json:"roles,omitempty"`
}

func (a *api) getRoleInfos(r *http.Request) (*roleInfos, error) {
	list, err := a.getRoles(r)
	return &roleInfos{convert(list.Roles, func(role roleEntry) roleInfo {
		ids := convert(role.Frameworks, func(id string) wrapped[string] { return wrapped[string]{id} })
		return roleInfo{role.Name, role.Weight, ids, newScalars(role.Resources.Scalars.Standard())}
	})}, err
}
