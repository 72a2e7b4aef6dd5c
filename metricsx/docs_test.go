package metricsx

import (
	"flag"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/allot/allot/store"
)

var rewrite = flag.Bool("rewrite", false, "write the tables of docs/metrics.md afresh")

const (
	pagePath = "../docs/metrics.md"
	// generated is the heading from which the page is written by referenceTables.
	generated = "## Reference\n"
)

func referenceTables() string {
	out := generated
	for i, rows := range [][]metric{allocatorMetrics, masterMetrics, roleMetrics, frameworkMetrics, serverMetrics, idleMetrics} {
		title := []string{"Allocator and quotas", "Agents, tasks and calls", "Cluster and roles", "Each framework", "The server", "Keys that always read 0"}[i]
		out += "\n### " + title + "\n\n| Names | Type | Unit | Meaning |\n|---|---|---|---|\n"
		for _, m := range rows {
			out += referenceRow(m)
		}
	}
	return out
}

func referenceRow(m metric) string {
	if m.perFramework != nil && m.mesos != "" {
		m.mesos = frameworksPrefix + "<name>/<id>/" + m.mesos
	}
	var names []string
	for i, name := range []string{m.mesos, m.prometheus, m.yarn, m.aurora} {
		if name != "" {
			names = append(names, []string{"M", "P", "Y", "A"}[i]+" `"+name+"`")
		}
	}
	if len(m.details) > 0 {
		m.help += " For `" + strings.Join(m.details, "`, `") + "`."
	}
	return "| " + strings.Join([]string{strings.Join(names, "<br>"), string(m.kind), m.unit, m.help}, " | ") + " |\n"
}

func TestThePageHasTheTables(t *testing.T) {
	page := string(must(os.ReadFile(pagePath)))
	prose, _, _ := strings.Cut(page, generated)
	if want := prose + referenceTables(); *rewrite {
		check(os.WriteFile(pagePath, []byte(want), 0o644))
	} else if diff := cmp.Diff(want, page); diff != "" {
		t.Errorf("run go test ./metricsx -rewrite:\n%s", diff)
	}
}

var (
	listedName  = regexp.MustCompile("(?:\\| |<br>)([MPYA]) `([^`{]+)[^`]*`")
	placeholder = regexp.MustCompile(`<\w+>`)
	// wildcards is what the placeholders stand for that have no list of values.
	wildcards = map[string]string{
		"<role>": `.+`, "<name>": `[^/]+`, "<id>": `[^/]+`, "<app>": `.+`, "<principal>": `[^/]+`, "<end>": `failed|finished|killed|lost`, "<cause>": `\w+`,
		"<resource>": `cpus|mem|disk|gpus|memory|vcores|cpu_cores|gpu_cores|ram_mb|disk_mb`, "<cores>": `memory|cores`, "<statistic>": `|/(count|min|max|p\d+)`,
	}
)

// listed returns the names that the page has for one output, with each list of values spelled out.
func listed(output string) (patterns []*regexp.Regexp) {
	for row := range strings.Lines(string(must(os.ReadFile(pagePath)))) {
		_, list, _ := strings.Cut(strings.TrimSuffix(row, "`. |\n"), " For `")
		for _, match := range listedName.FindAllStringSubmatch(row, -1) {
			if match[1] != output {
				continue
			}
			for detail := range strings.SplitSeq(list, "`, `") {
				pattern := placeholder.ReplaceAllStringFunc(regexp.QuoteMeta(match[2]), func(word string) string {
					if wildcard, ok := wildcards[word]; ok {
						return "(" + wildcard + ")"
					}
					return detail
				})
				if output == "P" {
					pattern += `(_bucket|_sum|_count)?(\{.*)?`
				}
				patterns = append(patterns, regexp.MustCompile("^"+pattern+"$"))
			}
		}
	}
	return patterns
}

func TestThePageListsJustWhatIsEmitted(t *testing.T) {
	inCluster(t, func(t *testing.T, c *cluster) {
		c.fill()
		for output, emitted := range map[string]values{"M": c.snapshot(), "P": parseLines(c.Prometheus()), "Y": parseJSON(c.YARN()), "A": parseLines(c.Vars())} {
			patterns, keys := listed(output), slices.Sorted(maps.Keys(emitted))
			for _, key := range keys {
				if !slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(key) }) {
					t.Errorf("%s is not on the page", key)
				}
			}
			for _, p := range patterns {
				if !slices.ContainsFunc(keys, p.MatchString) {
					t.Errorf("nothing is emitted for %v", p)
				}
			}
		}
	})
}

func TestEveryKeyOfARealMasterIsPresentOrExplained(t *testing.T) {
	text, err := os.ReadFile("../../shared/data/mesos-metrics/sensu-master-snapshot.json")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	var theirs values
	check(json.Unmarshal(must(text, err), &theirs))
	_, section, _ := strings.Cut(string(must(os.ReadFile(pagePath))), "## Mesos keys that do not apply\n")
	section, _, _ = strings.Cut(section, "\n## ")
	explained := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(section, -1)
	inCluster(t, func(t *testing.T, c *cluster) {
		c.fill()
		c.do(func(s *store.State) { check(s.RemoveAgent("a")) })
		ours := c.snapshot()
		for key := range theirs {
			_, present := ours[key]
			excused := slices.ContainsFunc(explained, func(match []string) bool {
				return must(path.Match(strings.ReplaceAll(match[1], "/", " "), strings.ReplaceAll(key, "/", " ")))
			})
			if present == excused {
				t.Errorf("%s: present is %v, and so is listed as not applying", key, present)
			}
		}
	})
}
