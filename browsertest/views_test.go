package browsertest

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

var views = []string{"roles", "waiting", "agents", "frameworks", "tasks", "what-if", "usage", ""}

func TestEachViewAnswersItsQuestion(t *testing.T) {
	s := serve(t, "--no-publish_per_framework_metrics").fill()
	b := open(t, s.url)
	b.visit("waiting")
	b.sees("job-3 and 1 more like it eng/ml train 1 GPU · 2 CPUs")
	b.click("td button")
	b.sees("Quota limit")
	b.visit("agents")
	b.sees("gpu-1 rack:r1 3.5 of 8", "In maintenance", "Reserved for web: 2 CPUs")
	b.until(`[...document.querySelectorAll(".device")].map((d) => d.style.getPropertyValue("--at")).sort().join() === "0,0,0,0,0.5,1,1,1"`)
	b.click(`a[href="#/tasks?agent=gpu-1"]`)
	b.sees("4 tasks on gpu-1")
	b.enter("[type=search]", "tier:gold")
	b.sees("1 task on gpu-1", "rank")
	b.visit("frameworks")
	b.sees("Training train eng/ml Active 3 GPUs · 6 CPUs 2")

	b.do(chromedp.EmulateViewport(360, 740))
	for _, view := range views {
		b.visit(view)
		b.until(`document.documentElement.scrollWidth <= innerWidth`)
	}
}

func TestTheCommandsOfAnEmptyClusterFillIt(t *testing.T) {
	s := serve(t)
	b := open(t, s.url)
	for _, view := range views {
		b.visit(view)
		b.until(`document.querySelector("h1") && !document.querySelector("#trouble *")`)
	}
	commands := b.evaluate(`[...document.querySelectorAll("pre")].map((pre) => pre.textContent).join("\n")`)
	check(t, exec.Command("bash", "-ec", "export no_proxy='*'\n"+commands).Run())
	s.post("/v1/allocator/run", "")
	b.sees("1 agent · 4 tasks placed · 2 waiting")
}

func TestNamesStayText(t *testing.T) {
	const name, role = "<img src=x onerror=alert(1)>", "<img>"
	s := serve(t)
	s.post("/v1/agents", fmt.Sprintf(`{"hostname": %q, "resources": "cpus:1", "attributes": {"note": %[1]q}}`, name))
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": "f", "name": %q, "roles": [%q], "mode": "tasks"}`, name, role))
	s.post("/v1/frameworks/f/tasks", fmt.Sprintf(`{"count": 2, "resources": "cpus:1", "labels": {"note": %q}}`, name))
	s.post("/v1/allocator/run", "")
	b := open(t, s.url)
	for view, text := range map[string]string{"": name, "agents": name, "frameworks": name, "tasks": name, "roles": role, "waiting": role, "what-if": role, "usage": role} {
		b.visit(view)
		b.sees(text)
		b.until(`!document.querySelector("main img")`)
	}
}

func TestUsersGangsModelsAndDisabledGPUsShow(t *testing.T) {
	const markup = "<img src=x>"
	s := serve(t)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:4", "attributes": {"gpu_model": "Tesla T4"}}`)
	s.call(http.MethodPatch, "/v1/agents/a", fmt.Sprintf(`{"disabled_gpus": [1], "reason": %q}`, markup))
	s.post("/v1/quotas", `{"role": "ml", "limits": {"gpus@Tesla T4": 3}}`)
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": "f", "name": "f", "roles": ["ml"], "mode": "tasks", "user": %q}`, markup))
	s.post("/v1/frameworks/f/tasks", `{"count": 2, "gang": true, "resources": "gpus:1"}`)
	s.post("/v1/frameworks/f/tasks", `{"count": 5, "gang": true, "same": ["gpu_model"], "resources": "gpus:1"}`)
	s.post("/v1/allocator/run", "")
	b := open(t, s.url)
	for view, texts := range map[string][]string{
		"agents": {"GPU 1 disabled", markup}, "frameworks": {markup}, "tasks": {markup, "rank 0 of 2"},
		"waiting": {markup, "Gang of 5", "Same gpu_model"}, "roles": {"Tesla T4: 2 · max 3"},
	} {
		b.visit(view)
		b.sees(texts...)
		b.until(`!document.querySelector("main img")`)
	}
	b.visit("agents")
	b.until(`[...document.querySelectorAll(".device")].map((d) => d.matches(".disabled")).join() === "false,true,false,false"`)
}

func TestTenThousandAgentsArePagedAndSearched(t *testing.T) {
	s := serve(t)
	agents := make([]string, 10_001)
	for i := range agents {
		agents[i] = fmt.Sprintf(`{"id": "node-%05d", "resources": "cpus:8;gpus:2"}`, i)
	}
	s.post("/v1/agents", "["+strings.Join(agents, ",")+"]")
	b := open(t, s.url+"/#/agents")
	b.click(".foot button:last-child")
	b.sees("51–100 of 10,001", "node-00050")
	b.hasRows(50)
	b.enter("[type=search]", "node-10000")
	b.hasRows(1)
}

func TestPollingKeepsFocusAndInput(t *testing.T) {
	s := serve(t).fill()
	b := open(t, s.url+"/#/frameworks")
	b.enter("[type=search]", "sto")
	b.hasRows(1)
	s.post("/v1/frameworks", `{"id": "a", "name": "Stock"}`)
	b.hasRows(2)
	b.do(chromedp.KeyEvent("c"))
	b.hasRows(1)
	b.until(`document.activeElement.value === "stoc"`)
	b.click("td button")
	b.until(`document.querySelector(".explanation") && document.activeElement.ariaExpanded === "true"`)
}
