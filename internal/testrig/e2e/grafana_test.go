package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// grafanaQueries returns the queries of the provisioned dashboard, as Grafana would send them.
func grafanaQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(must(os.ReadFile("../../../deploy/grafana/dashboards/allot.json")), &dashboard, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("$job", "allot", "$resource", "cpus", "$__rate_interval", "1m").Replace
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, fill(labelValues.ReplaceAllString(variable.Query, `$1 and on ($2) {$2=~".+"}`)))
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, fill(target.Expr))
		}
	}
	return queries
}

func TestGrafanaAndTheAlertsFindTheirSeries(t *testing.T) {
	t.Parallel()
	allot := startBusyAllot(t)
	call(t, http.MethodPost, allot+"/v1/quotas", `{"role": "eng/ml", "limits": {"cpus": 4}}`)
	queries := grafanaQueries(t)
	// promtool tests the rules on made-up series, which says nothing about their names.
	names := regexp.MustCompile(`allot_\w+`).FindAllString(string(must(os.ReadFile("../../../deploy/prometheus/alerts.yml"))), -1)
	if len(queries) == 0 || len(names) == 0 {
		t.Fatalf("found %d queries and %d names", len(queries), len(names))
	}
	p := startPrometheus(t, allot)
	for _, query := range append(queries, names...) {
		p.await(t, query)
	}
}
