package handlers

import (
	"fmt"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

const maxWarnings = 20

// warned is the part of a reply that points at settings which were taken, but may not do what was meant.
type warned struct {
	Warnings []string `json:"warnings,omitempty"`
}

// warnOfAbsent warns once of each resource that the settings name and no agent has.
func warnOfAbsent(s *store.State, set []*store.RoleSettings, namesIn func(*store.RoleSettings) []string) (w warned) {
	seen := map[string]bool{}
	for _, settings := range set {
		for _, name := range namesIn(settings) {
			if len(w.Warnings) == maxWarnings {
				return w
			}
			if !seen[name] && s.HasNone(name) {
				w.Warnings = append(w.Warnings, absenceOf(name, settings.Role))
			}
			seen[name] = true
		}
	}
	return w
}

func absenceOf(name, role string) string {
	what := "any"
	if model, ok := resources.ModelOf(name); ok {
		what = fmt.Sprintf("GPUs with the %s %q", resources.ModelAttribute, model)
	}
	return fmt.Sprintf("%q is set for the role %q, but no agent that can be reached has %s, so it has no effect until one does", name, role, what)
}

func namesInQuota(settings *store.RoleSettings) (names []string) {
	for name := range settings.Guarantees.All() {
		names = append(names, name)
	}
	return append(names, limitedNames(&settings.Limits)...)
}

func namesInRules(settings *store.RoleSettings) []string {
	return limitedNames(&settings.Rules.LimitsPerUser)
}

func limitedNames(limits *resources.Limits) (names []string) {
	for name := range limits.All() {
		names = append(names, name)
	}
	return names
}
