package metricsx

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/allot/allot/store"
)

const frameworksPrefix = "master/frameworks/"

// scratch is the memory of one snapshot, which the next reuses. That of a large cluster is
// many megabytes, and collecting as much garbage after each scrape would take a core from the runs.
type scratch struct {
	census  store.Census
	cluster flat
	out     []byte
}

// Snapshot renders Mesos's flat JSON object, with the keys that start with prefix.
func (e *Exporter) Snapshot(prefix string) []byte {
	var out bytes.Buffer
	// Writing to a buffer cannot fail.
	_ = e.WriteSnapshot(&out, prefix)
	return out.Bytes()
}

// WriteSnapshot is Snapshot a piece at a time.
func (e *Exporter) WriteSnapshot(to io.Writer, prefix string) error {
	memory := e.spare.Swap(nil)
	if memory == nil {
		memory = new(scratch)
	}
	defer e.spare.Store(memory)
	n, cluster := e.numbersIn(&memory.census), &memory.cluster
	cluster.reset()
	cluster.collect(n, func(m *metric) string {
		if m.perFramework != nil {
			return ""
		}
		return m.mesos
	}, func(pattern, *series, float64) bool { return true })

	o := object{out: memory.out[:0], to: to, wanted: prefix, gap: "\n"}
	if !strings.HasPrefix(prefix, frameworksPrefix) && !strings.HasPrefix(frameworksPrefix, prefix) {
		n.published = nil
	}
	// Most keys are per framework. They stand together, so they are sorted a framework at a time.
	at, _ := slices.BinarySearchFunc(cluster.members, frameworksPrefix, func(m member, key string) int { return strings.Compare(string(cluster.key(m)), key) })
	o.write(nil, cluster, cluster.members[:at])
	writeFrameworks(&o, n)
	o.write(nil, cluster, cluster.members[at:])
	o.out = o.close()
	memory.out = o.out
	return o.flush()
}

func writeFrameworks(o *object, n *numbers) {
	type block struct {
		prefix    []byte
		framework *store.FrameworkCensus
	}
	blocks := make([]block, len(n.published))
	for i := range blocks {
		f := &n.published[i]
		prefix := append(make([]byte, 0, len(frameworksPrefix)+len(f.Name)+len(f.ID)+2), frameworksPrefix...)
		blocks[i] = block{append(append(append(appendEncoded(prefix, f.Name), '/'), f.ID...), '/'), f}
	}
	slices.SortFunc(blocks, func(a, b block) int { return bytes.Compare(a.prefix, b.prefix) })
	keys := newFrameworkKeys()
	for _, b := range blocks {
		keys.read(n, b.framework)
		o.write(b.prefix, &keys.flat, keys.members)
	}
}

// frameworkKeys reads the snapshot's keys of one framework after another.
type frameworkKeys struct {
	flat
	metrics  []*metric
	emitters []emitter
}

func newFrameworkKeys() *frameworkKeys {
	keys := &frameworkKeys{}
	for i := range table {
		if m := &table[i]; m.perFramework != nil && m.mesos != "" {
			p := compile(m.mesos)
			keys.metrics = append(keys.metrics, m)
			keys.emitters = append(keys.emitters, func(s series, value float64) { keys.add(p, &s, value) })
		}
	}
	return keys
}

func (keys *frameworkKeys) read(n *numbers, f *store.FrameworkCensus) {
	keys.reset()
	for i, m := range keys.metrics {
		m.perFramework(n, f, keys.emitters[i])
	}
	keys.sort()
}

// Framework renders one framework's keys of the snapshot, without their prefix.
func Framework(f *store.FrameworkCensus) []byte {
	keys := newFrameworkKeys()
	keys.read(newNumbers(&store.Census{}), f)
	return keys.json("\n")
}

// appendEncoded appends a name as Mesos encodes it, which no function of net/url matches.
func appendEncoded(out []byte, name string) []byte {
	const hex = "0123456789ABCDEF"
	for _, c := range []byte(name) {
		if c <= ' ' || c > 0x7F || strings.IndexByte("$&+,/:;=?@\"<>#%{}|\\^~[]`", c) >= 0 {
			out = append(out, '%', hex[c>>4], hex[c&15])
		} else {
			out = append(out, c)
		}
	}
	return out
}
