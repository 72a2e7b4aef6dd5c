package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

// startBusyAllot returns a server on which the role eng/ml has a quarter of the cpus, through a framework with an odd name.
func startBusyAllot(t *testing.T) string {
	allot := startAllot(t)
	for _, step := range [][2]string{
		{"agents", `{"resources": {"cpus": 8, "mem": 8192, "gpus": 2, "fpga": 1}}`},
		{"quotas", `{"role": "eng/ml", "guarantees": {"cpus": 1}, "limits": {"mem": 4096}}`},
		{"frameworks", `{"id": "f", "name": "q\"x\\\n任务", "roles": ["eng/ml", "q\"}"], "mode": "tasks"}`},
		{"frameworks/f/tasks", `{"role": "eng/ml", "resources": {"cpus": 2, "mem": 1024}}`},
		{"allocator/run", ""},
	} {
		call(t, http.MethodPost, allot+"/v1/"+step[0], step[1])
	}
	return allot
}

func TestPrometheusAnswersForARolesShare(t *testing.T) {
	p := startPrometheus(t, startBusyAllot(t))
	if got := p.await(t, `allot_role_dominant_share{role="eng/ml"}`); len(got) != 1 || got[0].value() != .25 {
		t.Errorf("the share is %s, want 0.25", got)
	}
	if got := p.await(t, `allot_framework_allocated{resource="mem"}`)[0]; got.value() != 1<<30 || got.Labels["framework_name"] != "q\"x\\\n任务" {
		t.Errorf("the framework's memory is %s", got)
	}
	if got := p.await(t, `histogram_quantile(0.5, allot_run_duration_seconds_bucket)`)[0]; !(got.value() > 0) {
		t.Errorf("the median run is %s", got)
	}
}

func TestPromtoolHasNothingToSay(t *testing.T) {
	need(t, "promtool")
	var ours strings.Builder
	for line := range strings.Lines(call(t, http.MethodGet, startBusyAllot(t)+"/metrics", "")) {
		if strings.Contains(line, "allot_") {
			ours.WriteString(line)
		}
	}
	cmd := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	cmd.Stdin = strings.NewReader(ours.String())
	if said, err := cmd.CombinedOutput(); err != nil || len(said) > 0 || ours.Len() == 0 {
		t.Errorf("of %d bytes promtool says (%v):\n%s", ours.Len(), err, said)
	}
}
