package trace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Cluster is the machines to simulate.
type Cluster struct {
	File  string
	Nodes []Node
	Notes []string
}

// Node is one machine, and the line that describes it.
type Node struct {
	store.AgentSpec
	Inactive     bool
	DisabledGPUs []int
	Line         int
}

// Cluster returns the machines that the trace names: hosts at SLS's default size, or processors of one cpu.
func (t *Trace) Cluster() (*Cluster, error) {
	switch {
	case len(t.Hosts) == 0 && t.Processors == 0:
		return nil, fmt.Errorf("%s names no hosts and no MaxProcs, so --nodes is needed", t.File)
	case t.Processors > maxAgents:
		return nil, fmt.Errorf("%s has %d processors, and the limit is %d agents; give larger ones with --nodes", t.File, t.Processors, maxAgents)
	}
	c := &Cluster{File: t.File}
	for i := range t.Processors {
		id := "cpu-" + strconv.Itoa(i)
		c.Nodes = append(c.Nodes, Node{AgentSpec: store.AgentSpec{ID: id, Hostname: id, Resources: unreserved(oneCPU)}, Line: 1})
	}
	for _, host := range t.Hosts {
		c.Nodes = append(c.Nodes, Node{AgentSpec: host, Line: 1})
	}
	return c, nil
}

// ResourceNames lists the resources that the nodes have.
func (c *Cluster) ResourceNames() []string {
	names := map[string]bool{}
	for _, node := range c.Nodes {
		for name := range node.Resources.Whole().Counts().All() {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// AttributeNames lists the attributes that the nodes have, with those that the server adds.
func (c *Cluster) AttributeNames() []string {
	names := map[string]bool{"id": true, "hostname": true}
	for _, node := range c.Nodes {
		for name := range node.Attributes {
			names[name] = true
		}
		if node.Domain.Region != "" {
			names["region"] = true
		}
		if node.Domain.Zone != "" {
			names["zone"] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// ReadCluster reads a file of nodes in any of its forms.
func ReadCluster(path string, options Options) (*Cluster, error) {
	src, err := open(path)
	if err != nil {
		return nil, err
	}
	return parseCluster(src, options)
}

func parseCluster(src *source, options Options) (c *Cluster, err error) {
	options.Columns = nil
	r := &nodeReader{source: src, ids: idSet{}, lines: map[string]int{}}
	if src.isJSON() {
		err = src.objects(r.readObject)
	} else {
		err = r.readCSV(options)
	}
	if err == nil && len(r.nodes) == 0 {
		err = src.empty("nodes")
	}
	if err != nil {
		return nil, err
	}
	if !src.isJSON() {
		r.noteSumRow()
	}
	if r.morePages {
		src.note(`has "next", so it lists only the first agents; append the other pages to it`)
	}
	return &Cluster{File: src.path, Nodes: r.nodes, Notes: src.notes}, nil
}

type nodeReader struct {
	*source
	nodes     []Node
	ids       idSet
	lines     map[string]int
	morePages bool
}

func (r *nodeReader) add(name string, node Node) error {
	if first, seen := r.lines[name]; seen {
		return fmt.Errorf("the node %.60q is on line %d too", name, first)
	}
	if len(r.nodes) == maxAgents {
		return fmt.Errorf("the file has more than %d nodes, which is the limit", maxAgents)
	}
	r.lines[name] = node.Line
	r.nodes = append(r.nodes, node)
	return nil
}

// totals matches the name of a row of sums, also as the first of its copies.
var totals = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?(-0)?$`)

// addSized adds a row of a table. node has what the row says beside its name and size.
func (r *nodeReader) addSized(name string, size resources.Scalars, node Node) error {
	if totals.MatchString(name) {
		return errors.New("this looks like a row of totals, not a node; remove it")
	}
	node.ID, node.Hostname, node.Resources = r.ids.claim(name), name, unreserved(size)
	return r.add(name, node)
}

func (r *nodeReader) readCSV(options Options) error {
	t, err := newTable(r.source, options, "id", "count", "cpus", "mem", "gpus", "sn", "cpu_milli", "memory_mib")
	if err != nil {
		return err
	}
	if t.has("cpu_milli") && !t.has("id") {
		return r.readAlibaba(t)
	}
	id := t.required("id")
	count := t.numbers(t.optional("count"))
	traits := t.traitColumns()
	columns := t.sizeColumns()
	return t.read(func(row *row) (err error) {
		name := row.filled(id)
		copies := row.whole(count, 1, 0, maxAgents)
		size, node := columns.of(row), traits.of(row)
		if copies == 1 {
			return r.addSized(name, size, node)
		}
		for i := 0; i < copies && err == nil; i++ {
			err = r.addSized(name+"-"+strconv.Itoa(i), size, node)
		}
		return err
	})
}

func (r *nodeReader) readAlibaba(t *table) error {
	name, traits := t.required("sn"), t.traitColumns()
	cpus := t.numbers(t.required("cpu_milli"))
	mem := t.numbers(t.required("memory_mib"))
	gpus := t.numbers(t.required("gpu"))
	return t.read(func(row *row) error {
		size := resources.Scalars{}.With(resources.CPUs, row.thousandths(cpus)).
			With(resources.Mem, row.amount(mem, resources.Mem)).With(resources.GPUs, row.amount(gpus, resources.GPUs))
		return r.addSized(row.filled(name), size, traits.of(row))
	})
}

func (r *nodeReader) readObject(o *object) error {
	switch {
	case o.has("agents"):
		r.morePages = o.text("next") != ""
		return o.each("agents", r.readAgent)
	case o.has("resources"):
		return r.readAgent(o)
	case o.has("nodes"):
		rack := strings.Trim(o.text("rack"), "/")
		return o.each("nodes", func(node *object) error { return r.readSLSNode(rack, node) })
	case len(o.members) == 0:
		return nil
	}
	return errors.New(`this is neither an SLS rack, which has "nodes", nor a list of "agents"`)
}

func (r *nodeReader) readSLSNode(rack string, o *object) error {
	name := o.text("node")
	if name == "" {
		r.note(fmt.Sprintf("line %d: a node without a name is left out", o.line))
		return nil
	}
	return r.add("/"+rack+"/"+name, Node{AgentSpec: yarnNode(r.ids, rack, name, o.size("", nodeSize, "node", "labels")), Line: o.line})
}

func (r *nodeReader) readAgent(o *object) error {
	var agent struct {
		Resources  resources.Input             `json:"resources"`
		Reserved   map[string]resources.Bundle `json:"reserved"`
		Attributes map[string]string           `json:"attributes"`
		Domain     store.Domain                `json:"domain"`
		Active     *bool                       `json:"active"`
		Reachable  *bool                       `json:"reachable"`
		Disabled   []int                       `json:"disabled_gpus"`
	}
	if err := decode(o.raw, &agent); err != nil {
		return err
	}
	if agent.Reachable != nil && !*agent.Reachable {
		r.note("its unreachable agents are left out, as they are from the server's totals")
		return nil
	}
	whole, err := agent.Resources.Resources()
	for _, role := range slices.Sorted(maps.Keys(agent.Reserved)) {
		if err == nil {
			whole, err = whole.Reserve(role, agent.Reserved[role])
		}
	}
	if err != nil {
		return err
	}
	name := cmp.Or(o.text("id"), o.text("hostname"), "agent-"+strconv.Itoa(len(r.nodes)))
	spec := store.AgentSpec{ID: r.ids.claim(name), Hostname: cmp.Or(o.text("hostname"), name), Resources: whole, Attributes: agent.Attributes, Domain: agent.Domain}
	return r.add(name, Node{AgentSpec: spec, Inactive: agent.Active != nil && !*agent.Active, DisabledGPUs: agent.Disabled, Line: o.line})
}
