package metricsx

import (
	"strings"

	"github.com/allot/allot/internal/resources"
)

var auroraResources = map[string]string{resources.CPUs: "cpu_cores", resources.Mem: "ram_mb", resources.Disk: "disk_mb", resources.GPUs: "gpu_cores"}

// VarsJSON renders Aurora's names as a flat JSON object. Every value has a decimal point, since
// Telegraf takes a field's type from its spelling, and InfluxDB refuses a field whose type changes.
func (e *Exporter) VarsJSON() []byte {
	f := auroraKeys(e.numbers())
	o := object{gap: "\n", alwaysPoint: true}
	o.write(nil, f, f.members)
	return o.close()
}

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
	f.collect(n, func(m *metric) string { return m.aurora }, func(p pattern, s *series, value float64) bool {
		s.role = auroraName(s.role)
		// GPUs are also under Allot's own name for them.
		if s.resource == resources.GPUs {
			f.add(p, s, value)
		}
		s.resource = auroraResources[s.resource]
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
