package metricsx

import (
	"bytes"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/allot/allot/internal/resources"
)

// Prometheus renders the text format of Prometheus.
func (e *Exporter) Prometheus() []byte {
	n := e.numbers()
	var out bytes.Buffer
	for i := range table {
		if m := &table[i]; m.prometheus != "" {
			m.writePrometheus(&out, n)
		}
	}
	metrics.WriteProcessMetrics(&out)
	return out.Bytes()
}

// family returns the metric's name for Prometheus, and its own labels.
func (m *metric) family() (name string, labels []string) {
	name, list, _ := strings.Cut(strings.TrimSuffix(m.prometheus, "}"), "{")
	return name, strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func (m *metric) writePrometheus(out *bytes.Buffer, n *numbers) {
	name, labels := m.family()
	out.WriteString("# HELP " + name + " " + m.help + "\n# TYPE " + name + " ")
	if m.histogram != nil {
		out.WriteString("histogram\n")
		m.histogram(n.Recorder).WritePrometheus(out)
		return
	}
	out.WriteString(string(m.kind) + "\n")
	m.each(n, func(s series, value float64) {
		line := append(append(out.AvailableBuffer(), name...), '{')
		if f := s.framework; f != nil {
			line = appendLabel(appendLabel(line, "framework_id", f.ID), "framework_name", f.Name)
		}
		for _, label := range labels {
			line = appendLabel(line, label, s.field(label))
			if label == "resource" {
				unit, scale := baseUnit(s.resource)
				line, value = appendLabel(line, "unit", unit), value*scale
			}
		}
		line = bytes.TrimSuffix(append(line, '}'), []byte("{}"))
		out.Write(append(appendNumber(append(line, ' '), value), '\n'))
	})
}

// baseUnit returns the unit that Prometheus's conventions ask for, and how many of it make one of Allot's.
func baseUnit(resource string) (string, float64) {
	switch resource {
	case resources.Mem, resources.Disk:
		return "byte", 1 << 20
	case resources.CPUs:
		return "core", 1
	case resources.GPUs:
		return "device", 1
	}
	return "unit", 1
}

// The text format has these three escapes and no others.
var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func appendLabel(line []byte, name, value string) []byte {
	if line[len(line)-1] != '{' {
		line = append(line, ',')
	}
	return append(append(append(append(line, name...), `="`...), labelEscaper.Replace(value)...), '"')
}
