package metricsx

import (
	"strings"

	"github.com/allot/allot/internal/resources"
)

var auroraResources = map[string]string{resources.CPUs: "cpu_cores", resources.Mem: "ram_mb", resources.Disk: "disk_mb", resources.GPUs: "gpus"}

// VarsJSON renders Aurora's names as a flat JSON object.
func (e *Exporter) VarsJSON() []byte { return auroraKeys(e.numbers()).json("\n") }

// Vars renders Aurora's names as lines of a name and its value.
func (e *Exporter) Vars() (out []byte) {
	f := auroraKeys(e.numbers())
	for _, m := range f.members {
		out = append(appendNumber(append(append(out, f.key(m)...), ' '), m.value), '\n')
	}
	return out
}

func auroraKeys(n *numbers) *flat {
	f := &flat{}
	f.collect(n, func(m *metric) string { return m.aurora }, func(_ pattern, s *series) bool {
		s.role, s.resource = auroraName(s.role), auroraResources[s.resource]
		return s.resource != ""
	})
	return f
}

// auroraName spells a role as Aurora does. Two roles may come out the same.
func auroraName(role string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune("_/.-", r) {
			return r
		}
		return '_'
	}, strings.ToLower(role))
}
