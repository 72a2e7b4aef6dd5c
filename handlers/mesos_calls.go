package handlers

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/access"
)

type mesosCall struct {
	Type          string            `json:"type"`
	GetMetrics    *struct{}         `json:"get_metrics"`
	UpdateQuota   *mesosQuotaUpdate `json:"update_quota"`
	UpdateWeights *mesosWeightInfos `json:"update_weights"`
}

type mesosWeightInfos struct {
	Weights []mesosWeight `json:"weight_infos,omitempty"`
}

type mesosResponse struct {
	Type    string            `json:"type"`
	Health  *mesosHealth      `json:"get_health,omitzero"`
	Metrics *mesosMetrics     `json:"get_metrics,omitzero"`
	Quota   *mesosQuotaStatus `json:"get_quota,omitzero"`
	Roles   *mesosRoleInfos   `json:"get_roles,omitzero"`
	Weights *mesosWeightInfos `json:"get_weights,omitzero"`
}

type mesosHealth struct {
	Healthy bool `json:"healthy"`
}

type mesosQuotaStatus struct {
	Status mesosQuotas `json:"status"`
}

const mesosCallTypes = "GET_HEALTH, GET_METRICS, GET_QUOTA, GET_ROLES, GET_WEIGHTS, UPDATE_QUOTA and UPDATE_WEIGHTS"

func (a *api) mesosCall(w http.ResponseWriter, r *http.Request) error {
	if err := refuseProtobuf(r.Header); err != nil {
		return err
	}
	req, err := decodeMesos[mesosCall](w, r)
	// The one route serves both reads and writes.
	if err == nil && strings.HasPrefix(req.Type, "UPDATE_") {
		err = needs(visitOf(r).caller, access.Admin)
	}
	switch {
	case err != nil:
		return err
	case req.Type == "GET_METRICS" && req.GetMetrics == nil, req.Type == "UPDATE_QUOTA" && req.UpdateQuota == nil,
		req.Type == "UPDATE_WEIGHTS" && req.UpdateWeights == nil:
		return invalid(strings.ToLower(req.Type), "is required")
	case req.Type == "UPDATE_QUOTA":
		return a.updateMesosQuotas(r, req.UpdateQuota)
	case req.Type == "UPDATE_WEIGHTS":
		return a.updateMesosWeights(r, req.UpdateWeights.Weights, "update_weights.weight_infos[%d].")
	}
	reply, err := a.mesosGet(r, req.Type)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, reply)
}

func refuseProtobuf(header http.Header) error {
	const detail = "this server speaks application/json only"
	if strings.Contains(header.Get("Content-Type"), "protobuf") {
		return &problem{Status: http.StatusUnsupportedMediaType, Detail: detail}
	}
	if accept := header.Get("Accept"); accept != "" && !strings.Contains(accept, "application/json") && !strings.Contains(accept, "/*") {
		return &problem{Status: http.StatusNotAcceptable, Detail: detail}
	}
	return nil
}

func (a *api) mesosGet(r *http.Request, kind string) (reply mesosResponse, err error) {
	switch reply.Type = kind; kind {
	case "GET_HEALTH":
		reply.Health = &mesosHealth{true}
	case "GET_METRICS":
		reply.Metrics, err = a.mesosMetrics()
	case "GET_QUOTA":
		reply.Quota = &mesosQuotaStatus{}
		reply.Quota.Status, err = a.mesosQuotas(r)
	case "GET_ROLES":
		reply.Roles, err = a.mesosRoleInfos(r)
	case "GET_WEIGHTS":
		reply.Weights = &mesosWeightInfos{}
		reply.Weights.Weights, err = a.mesosWeights(r)
	case "UNKNOWN":
		err = &problem{Status: http.StatusNotImplemented, Detail: "the calls are " + mesosCallTypes}
	default:
		err = invalid("type", fmt.Sprintf("%.40q is not a call here; the calls are %s", kind, mesosCallTypes))
	}
	return reply, err
}

type mesosMetric struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

type mesosMetrics struct {
	Metrics []mesosMetric `json:"metrics"`
}

func (a *api) mesosMetrics() (*mesosMetrics, error) {
	var values map[string]float64
	err := json.Unmarshal(a.Metrics.Snapshot(""), &values)
	return &mesosMetrics{convert(slices.Sorted(maps.Keys(values)), func(name string) mesosMetric { return mesosMetric{name, values[name]} })}, err
}

type mesosRoleInfo struct {
	Name       string               `json:"name"`
	Weight     float64              `json:"weight"`
	Frameworks []mesosValue[string] `json:"frameworks,omitempty"`
	Resources  []mesosScalar        `json:"resources,omitempty"`
}

type mesosRoleInfos struct {
	Roles []mesosRoleInfo `json:"roles,omitempty"`
}

func (a *api) mesosRoleInfos(r *http.Request) (*mesosRoleInfos, error) {
	list, err := a.mesosRoles(r)
	return &mesosRoleInfos{convert(list.Roles, func(role mesosRole) mesosRoleInfo {
		ids := convert(role.Frameworks, func(id string) mesosValue[string] { return mesosValue[string]{id} })
		return mesosRoleInfo{role.Name, role.Weight, ids, newMesosScalars(role.Resources.Scalars.Standard())}
	})}, err
}
