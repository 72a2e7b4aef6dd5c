package browsertest

import (
	"strings"
	"testing"
)

func TestOverviewRolesAndUsageAnswerTheirQuestions(t *testing.T) {
	s := serve(t, "--no-publish_per_framework_metrics").fill()
	b := open(t, s.url)
	b.sees("2 agents · 4 tasks placed · 2 waiting", "GPUs 44% 3.5 of 8", "CPUs 30% 6 of 20", "Memory 10% 8 of 80 GiB", "eng 38%", "2 × 1 GPU · 2 CPUs")
	b.visit("roles")
	b.sees("eng 3 min 2 · max 3 6", "ml 3 6", "web 0.5")
	b.visit("usage")
	b.sees("GPU-hours by day", "eng/ml 86%", "web 14%")
	if csv := b.evaluate(`fetch(document.querySelector("[download]").href).then((reply) => reply.text())`); !strings.Contains(csv, ",eng/ml,") {
		t.Errorf("the CSV is %q", csv)
	}
}
