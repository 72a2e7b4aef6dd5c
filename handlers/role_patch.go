package handlers

import (
	"net/http"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type rolePatch struct {
	Guarantees *resources.Scalars `json:"guarantees"`
	Limits     *resources.Limits  `json:"limits"`
	Weight     *float64           `json:"weight"`
	IfVersion  *string            `json:"if_version" validate:"omitnil,min=1"`
}

func (a *api) patchRole(w http.ResponseWriter, r *http.Request) error {
	setter, err := quotaSetterOf(r)
	if err != nil {
		return err
	}
	role, err := settableRole(r)
	if err != nil {
		return err
	}
	patch, err := decode[rolePatch](w, r)
	if err != nil {
		return err
	}
	change := store.RoleChange{Quota: store.Quota{Role: role, Guarantees: patch.Guarantees, Limits: patch.Limits}, Weight: patch.Weight}
	if patch.IfVersion != nil {
		change.IfVersion = *patch.IfVersion
	}
	reply, err := call(r, a.update, func(s *store.State) (wire.RoleSettings, error) {
		set, err := s.ChangeRole(change, func(quotas []store.Quota) ([]*store.RoleSettings, error) { return setter.set(s, quotas) })
		quota := newQuotaReply(&set)
		quota.Warnings = warnOfAbsent(s, []*store.RoleSettings{&set}, namesInQuota).Warnings
		return wire.RoleSettings{Quota: quota, Weight: set.EffectiveWeight(), Version: set.Version()}, err
	})
	if err != nil {
		return setter.word(err)
	}
	return respond.JSON(w, http.StatusOK, reply)
}
