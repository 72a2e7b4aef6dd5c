package browsertest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
)

const gpuLimit, gpuGuarantee = `[name="limits.gpus"]`, `[name="guarantees.gpus"]`

func (b *tab) apply() {
	b.t.Helper()
	b.until(`!document.querySelector(".primary").ariaDisabled`)
	b.click(".primary")
}

func (b *tab) cannotApply() {
	b.t.Helper()
	b.until(`document.querySelector(".primary").ariaDisabled === "true"`)
}

func TestWhatIfChangesNothingUntilApplied(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	b := open(t, s.url+"/#/what-if?role=eng", "status of 400")
	b.do(chromedp.EmulateViewport(390, 640))
	b.enter("[name=weight]", "heavy\r")
	b.sees("Weight: Must be a number.")
	b.until(`document.querySelector("[name=weight]").ariaInvalid`)
	b.enter("[name=weight]", "2")
	b.enter(gpuLimit, "5\r")
	b.sees("eng +2 3 → 5 +4 6 → 10", "would evict nothing")
	b.until(`document.querySelector("tbody tr").getBoundingClientRect().bottom < innerHeight`)
	s.roleHas("eng", `"weight":1`, `"limits":{"gpus":3}`)

	b.enter(gpuLimit, "4")
	b.cannotApply()
	b.click("[type=submit]")
	b.sees("eng +1 3 → 4")
	b.apply()
	b.sees("Applied.")
	s.roleHas("eng", `"weight":2`, `"limits":{"gpus":4}`, `"guarantees":{"gpus":2}`)
}

func TestAPreviewHasTheChangesOwnEffect(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.post("/v1/agents", `{"id": "a", "resources": "gpus:24"}`)
	s.post("/v1/quotas", `[{"role": "prod", "guarantees": {"gpus": 6}}, {"role": "students", "limits": {"gpus": 12}}]`)
	s.post("/v1/weights", `{"role": "research", "weight": 2}`)
	for _, role := range []string{"students", "prod", "research"} {
		s.submit(role, "ann", map[string]int{"students": 30, "prod": 6, "research": 30}[role])
		s.post("/v1/allocator/run", "")
	}
	s.post("/v1/frameworks/prod/tasks", `{"count": 30, "resources": "gpus:1"}`)
	b := open(t, s.url+"/#/what-if?role=students")
	b.click("[type=submit]")
	b.sees("There is nothing to apply.", "This moves nothing", "students 6 holds 12 now")
	b.cannotApply()
	b.enter("[name=weight]", "2")
	b.enter(gpuGuarantee, "8\r")
	b.sees("students +3 6 → 9", "research −3 12 → 9")
}

func TestAStalePreviewIsNotApplied(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	p := s.behindProxy()
	b := open(t, p.url+"/#/what-if?role=eng", "status of 409")
	b.enter(gpuLimit, "5\r")
	b.sees("eng +2 3 → 5")
	// The other admin comes too late for any poll to notice.
	p.intercept("PATCH", func(w http.ResponseWriter, r *http.Request) {
		s.post("/v1/quotas", `{"role": "eng", "limits": {"gpus": 3, "cpus": 12}}`)
		p.forward.ServeHTTP(w, r)
	})
	b.apply()
	b.sees("Nothing was saved. This preview is stale.", "its limit 3 GPUs · 12 CPUs")
	b.cannotApply()
	s.roleHas("eng", `"limits":{"cpus":12,"gpus":3}`)

	p.restore()
	b.click("[type=submit]")
	b.apply()
	b.sees("Applied.")
	s.roleHas("eng", `"limits":{"cpus":12,"gpus":5}`)
}

func TestAPreviewSaysWhenAnotherRoleHasChanged(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	b := open(t, s.url+"/#/what-if?role=eng")
	const warning = "Another role has changed since this preview."
	b.enter(gpuLimit, "5\r")
	b.sees("eng +2 3 → 5")
	b.lacks(warning)
	s.post("/v1/quotas", `{"role": "web", "limits": {"gpus": 7}}`)
	b.sees(warning)
	b.apply()
	b.sees("Applied.")
}

func TestForceIsForOneChange(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	b := open(t, s.url+"/#/what-if?role=eng", "status of 409")
	const isOff = `document.querySelector("[type=checkbox]")?.checked === false`
	b.enter(gpuLimit, "2\r")
	b.sees(`GPUs limit: The role "eng" already uses 3 GPUs, more than the limit of 2. Force allows it`)
	b.until(`document.querySelector("[aria-invalid]").name === "limits.gpus"`)
	b.lacks("force=")
	b.click("[type=checkbox]")
	b.click("[type=submit]")
	b.sees("eng −1 3 → 2")
	b.apply()
	b.sees("Applied.")
	s.roleHas("eng", `"limits":{"gpus":2}`)
	b.until(isOff)

	b.click("[type=checkbox]")
	b.visit("roles")
	b.click(`a[href="#/what-if?role=eng"]`)
	b.until(isOff)
}

func TestAFailedApplySaysWhetherAnythingWasSaved(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	p := s.behindProxy()
	b := open(t, p.url+"/#/what-if?role=web", "status of 409", "net::ERR_")
	b.enter("[name=weight]", "2")
	b.enter(gpuGuarantee, "6\r")
	b.sees("would evict")
	s.post("/v1/quotas", `{"role": "eng", "guarantees": {"gpus": 3}}`)
	b.apply()
	b.sees("Nothing was saved. GPUs guarantee: Guarantees would add up to 9 GPUs")
	s.roleHas("web", `"weight":1`)

	b.enter(gpuGuarantee, "5\r")
	p.intercept("PATCH", func(_ http.ResponseWriter, r *http.Request) {
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
	b.apply()
	b.sees("It is not known whether the change to web was saved.", "Its weight is now 2, its guarantee 5 GPUs")

	// The call arrives twice, as when a browser sends it again on a new connection.
	b.enter(`[name="limits.mem"]`, "1TB\r")
	p.intercept("PATCH", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, to := range []http.ResponseWriter{httptest.NewRecorder(), w} {
			r.Body = io.NopCloser(bytes.NewReader(body))
			p.forward.ServeHTTP(to, r)
		}
	})
	b.apply()
	b.sees("The change to web is in force.")
}

func TestWhatIfStaysOnARoleThatTheServerDoesNotKnow(t *testing.T) {
	t.Parallel()
	s := serve(t).fill()
	b := open(t, s.url+"/#/what-if?role=new/team")
	const isNew = "This role has no frameworks or settings."
	b.sees(isNew)
	b.enter(gpuLimit, "1\r")
	b.apply()
	b.sees("The change to new/team is in force.")
	s.roleHas("new/team", `"limits":{"gpus":1}`)

	b.until(`document.querySelector('` + gpuLimit + `').value === "1"`)
	b.enter(gpuLimit, "\b\r")
	b.apply()
	b.sees("Applied.", isNew)
	b.until(`document.querySelector("[name=role]").value === "new/team"`)

	b.click(".top .small")
	b.enter("[name=role]", "typed")
	b.enter("[name=weight]", "3\r")
	b.apply()
	b.sees("The change to typed is in force.")
}
