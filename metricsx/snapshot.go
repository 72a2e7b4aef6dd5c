package metricsx

import (
	"strings"

	"github.com/allot/allot/store"
)

// Snapshot renders Mesos's flat JSON object, with the keys that start with prefix.
func (e *Exporter) Snapshot(prefix string) []byte {
	n := e.numbers()
	var f flat
	for i := range allocatorMetrics {
		m, p := &allocatorMetrics[i], compile(allocatorMetrics[i].mesos)
		m.read(n, func(s series, value float64) { f.add(nil, p, s, value) })
	}
	for i := range n.published {
		prefix := frameworkPrefix(n.published[i].Framework)
		for _, m := range frameworkMetrics {
			p := compile(m.mesos)
			m.perFramework(&n.published[i], func(s series, value float64) { f.add(prefix, p, s, value) })
		}
	}
	f.sort()
	return f.json(prefix)
}

// frameworkPrefix encodes a framework's name as Mesos does, which no function of net/url matches.
func frameworkPrefix(f *store.Framework) []byte {
	const hex = "0123456789ABCDEF"
	prefix := []byte("master/frameworks/")
	for _, c := range []byte(f.Name) {
		if c <= ' ' || c > 0x7F || strings.IndexByte("$&+,/:;=?@\"<>#%{}|\\^~[]`", c) >= 0 {
			prefix = append(prefix, '%', hex[c>>4], hex[c&15])
		} else {
			prefix = append(prefix, c)
		}
	}
	return append(append(append(prefix, '/'), f.ID...), '/')
}
