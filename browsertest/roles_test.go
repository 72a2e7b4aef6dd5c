package browsertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func (b *tab) rolesAre(names string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll(".branch a")].map((a) => a.ariaLabel).join(" ").startsWith(%q)`, names))
}

func TestOverviewAndRolesAnswerTheirQuestions(t *testing.T) {
	t.Parallel()
	s := serve(t, "--no-publish_per_framework_metrics").fill()
	s.post("/v1/rules", `{"role": "eng", "default_time_limit_seconds": 3600, "limits_per_user": {"gpus": 4}, "max_waiting_tasks_per_user": 100}`)
	b := open(t, s.url)
	b.sees("2 agents · 4 tasks placed · 2 waiting", "GPUs 44% 3.5 of 8", "CPUs 30% 6 of 20", "Memory 10% 8 of 80 GiB", "eng 38%", "2 × 1 GPU · 2 CPUs")
	b.until(`document.querySelector('.queue a[href="#/task?framework=train&id=job-3"]')`)
	b.visit("roles")
	b.sees("eng 3 due 3 · min 2 · max 3 6 due 6", "ml 3 due 3", "web 0.5", "GPU-h", "eng 1 h – 100 tasks 4 GPUs")
	s.post("/v1/quotas?force=true", `{"role": "eng", "limits": {"gpus": 2}}`)
	b.sees("eng Over its limit of 2 GPUs 3 1 over")
}

func TestRolesSayWhoIsOverAndWhoIsUnder(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:24"}`)
	s.post("/v1/quotas", `[{"role": "prod", "limits": {"gpus": 12}}, {"role": "students", "limits": {"gpus": 2}}]`)
	s.submit("prod", "ann", 30)
	s.submit("research", "bob", 10)
	s.submit("students", "cy", 30)
	s.post("/v1/allocator/run", "")
	s.post("/v1/quotas", `{"role": "prod", "guarantees": {"gpus": 14}, "limits": {}}`)
	b := open(t, s.url)
	for _, view := range []string{"", "roles"} {
		b.visit(view)
		b.sees("prod ann 12 2 under due 14 · min 14", "research bob 10 2 over due 8", "students cy 2 due 2 · max 2")
		b.lacks("is fair")
		b.choose("sort", "over")
		b.rolesAre("research students prod")
		b.choose("sort", "under")
		b.rolesAre("prod students research")
	}
}

func TestTheOverviewNeverLeavesOutAStarvedRole(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:30"}`)
	for i := range 15 {
		s.submit(fmt.Sprintf("team-%02d", i), "ann", 2)
	}
	s.post("/v1/allocator/run", "")
	s.submit("team-14/late", "bob", 1)
	p := s.behindProxy()
	p.intercept("GET /v1/shares", fail)
	b := open(t, p.url, "status of 503")
	b.sees("What is due could not be read", "team-14/late bob Starved 0", "10 of 16 roles", "Live")
	p.restore()
	b.sees("team-14/late bob Starved 0 1 under", "None of the others is starved or under.")
	b.rolesAre("team-14/late")
}

func TestLongRoleNamesStayInTheirCells(t *testing.T) {
	t.Parallel()
	s, long := serve(t), strings.Repeat("long_", 12)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:4;cpus:64;mem:2000GB;disk:9000GB"}`)
	s.submit(long+"/"+long, long, 1)
	s.post("/v1/allocator/run", "")
	s.post("/v1/frameworks/"+long+"-"+long+"/tasks", `{"count": 9, "resources": "gpus:1;cpus:8;mem:500GB;disk:2000GB"}`)
	s.post("/v1/rules", `{"role": "`+long+`", "max_time_limit_seconds": 600}`)
	b := open(t, s.url)
	for view, last := range map[string]string{"": "TiB under", "roles": "TiB under", "usage": "All roles", "what-if": "would evict"} {
		b.visit(view)
		if view == "what-if" {
			b.enter(gpuLimit, "2\r")
		}
		b.sees(last)
		for _, width := range []int64{390, 1024, 1440} {
			b.do(chromedp.EmulateViewport(width, 900))
			b.until(`[...document.querySelectorAll("html, .scroll, td")].every((box) => box.scrollWidth <= box.clientWidth + 1)`)
		}
	}
}

func TestASlowCallHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	p, release := s.behindProxy(), make(chan struct{})
	p.intercept("GET /v1/shares", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			p.forward.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	b := open(t, p.url)
	b.sees("eng 3 min 2 · max 3", "Working out what is due…")
	s.post("/v1/agents", `{"id": "more", "resources": "gpus:2"}`)
	b.sees("3.5 of 10", "Live")
	close(release)
	b.sees("eng 3 due 3")
}

func TestTheOverviewShowsTheResourceThatARoleIsShortOf(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:1;cpus:8;mem:8GB;licences:4"}`)
	for _, role := range []string{"early", "late"} {
		s.post("/v1/frameworks", fmt.Sprintf(`{"id": %q, "name": "f", "roles": [%[1]q], "mode": "tasks"}`, role))
		s.post("/v1/frameworks/"+role+"/tasks", `{"count": 4, "resources": "licences:1"}`)
		s.post("/v1/allocator/run", "")
	}
	open(t, s.url).sees("4 2 over due 2", "0 2 under due 2")
}
