package store

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Version is equal for equal settings. Being no counter, it needs no storage.
func (r *RoleSettings) Version() string {
	if !r.isSet() {
		return "unset"
	}
	// Settings always encode, since they are stored.
	text, _ := json.Marshal(r)
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// RoleChange changes the quota and the weight of one role together. A nil field stays as it is.
type RoleChange struct {
	Quota
	Weight *float64
	// IfVersion, if set, refuses the change unless it is that of the role's settings.
	IfVersion string
}

// ChangeRole makes all of a change or none. setQuotas sets its quota with the caller's rights.
func (s *State) ChangeRole(c RoleChange, setQuotas func([]Quota) ([]*RoleSettings, error)) (RoleSettings, error) {
	if old := s.settingsOf(c.Role); c.IfVersion != "" && c.IfVersion != old.Version() {
		return old, atField("if_version", conflict(fmt.Sprintf("the role %q has been changed since it was read", c.Role)))
	}
	var weights []Weight
	if c.Weight != nil {
		weights = []Weight{{c.Role, *c.Weight}}
	}
	err := s.checkWeights(weights)
	if err == nil && (c.Guarantees != nil || c.Limits != nil) {
		_, err = setQuotas([]Quota{c.Quota})
	}
	if err == nil {
		s.reweigh(weights)
	}
	return s.settingsOf(c.Role), err
}
