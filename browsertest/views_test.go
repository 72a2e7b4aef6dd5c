package browsertest

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

var views = []string{"roles", "waiting", "schedule", "agents", "frameworks", "tasks", "what-if", "usage", ""}

// lists waits until the elements have just these texts, in this order.
func (b *tab) lists(selector string, texts ...string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((each) => each.firstChild.textContent).join("|") === %q`, selector, strings.Join(texts, "|")))
}

// follow goes to an address within the page, as a link would.
func (b *tab) follow(hash string) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(`new Promise((resolve) => { addEventListener("hashchange", () => resolve("")); location.hash = %q; })`, hash))
}

// addAgents registers agents with the numbers from 1 to n.
func (s *server) addAgents(n int, spec func(i int) string) {
	s.t.Helper()
	agents := make([]string, n)
	for i := range agents {
		agents[i] = spec(i + 1)
	}
	s.post("/v1/agents", "["+strings.Join(agents, ",")+"]")
}

func TestEachViewAnswersItsQuestion(t *testing.T) {
	s := serve(t, "--no-publish_per_framework_metrics").fill()
	b := open(t, s.url)
	b.visit("waiting")
	b.sees("job-3 and 1 more like it eng/ml train 1 GPU · 2 CPUs")
	b.click("button[name=why]")
	b.sees("Quota limit", "Number 1 in the queue")
	b.visit("agents")
	b.sees("gpu-1 rack:r1 3.5 of 8", "In maintenance", "Reserved for web: 2 CPUs")
	b.until(`[...document.querySelectorAll(".device")].map((d) => d.style.getPropertyValue("--at")).sort().join() === "0,0,0,0,0.5,1,1,1"`)
	b.click(`button[value="gpu-1"]`)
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
	for view, text := range map[string]string{"": name, "agents": name, "frameworks": name, "tasks": name, "schedule": name, "roles": role, "waiting": role, "what-if": role, "usage": role} {
		b.visit(view)
		b.sees(text)
		b.until(`!document.querySelector("main img")`)
	}
}

func TestLongNamesStayInTheirCells(t *testing.T) {
	long := strings.Repeat("unbreakable", 6)
	s := serve(t)
	s.post("/v1/agents", fmt.Sprintf(`{"id": %q, "resources": "gpus:8;cpus:8;mem:8GB;disk:1TB", "reserved": {%[1]q: {"cpus": 1}}}`, long))
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": %q, "name": %[1]q, "roles": [%[1]q], "mode": "tasks", "user": %[1]q}`, long))
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": "offers", "name": %q, "roles": [%[1]q]}`, long))
	s.post("/v1/frameworks/"+long+"/tasks", fmt.Sprintf(`{"id": %q, "count": 4, "resources": "gpus:4;cpus:1;mem:1GB", "time_limit_seconds": 9000,
		"constraints": [{"attribute": "id", "op": "in", "values": [%[1]q]}]}`, long))
	s.post("/v1/allocator/run", "")
	b := open(t, s.url)
	for _, view := range []string{"waiting", "schedule", "agents?open=" + long, "frameworks", "tasks", "task?framework=" + long + "&id=" + long + "-0"} {
		b.follow("#/" + view)
		b.sees(long)
		for _, width := range []int64{390, 1024} {
			b.do(chromedp.EmulateViewport(width, 800))
			b.until(`[...document.querySelectorAll("html, .card, .scroll, td")].every((box) => box.scrollWidth <= box.clientWidth + 1)`)
		}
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
	s.addAgents(10_001, func(i int) string { return fmt.Sprintf(`{"id": "node-%05d", "resources": "cpus:8;gpus:2"}`, i-1) })
	b := open(t, s.url+"/#/agents")
	b.click(".foot button:last-child")
	b.sees("51–100 of 10,001", "node-00050")
	b.hasRows(50)
	b.enter("[type=search]", "node-10000")
	b.hasRows(1)
	b.visit("schedule")
	b.click(".foot button:last-child")
	b.sees("21–40 of 10,001", "node-00020")
	b.enter("[type=search]", "node-10000")
	b.sees("1 of 10,001 machines", "node-10000 2 GPUs")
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
