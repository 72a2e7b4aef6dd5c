package browsertest

import (
	"net/http"
	"strings"
	"testing"
)

func TestWhatIfChangesNothingUntilApplied(t *testing.T) {
	s := serve(t).fill()
	b := open(t, s.url+"/#/what-if?role=eng", "status of 400", "status of 409")
	b.enter("[name=weight]", "heavy\r")
	b.sees("The server refused.")
	b.enter("[name=weight]", "2")
	b.enter(`[name="limits:gpus"]`, "5\r")
	b.sees("eng +2 3 → 5 +4 6 → 10", "would evict nothing")
	roleHas := func(texts ...string) {
		t.Helper()
		role := strings.Join(strings.Fields(s.call(http.MethodGet, "/v1/roles/eng", "")), "")
		for _, text := range texts {
			if !strings.Contains(role, text) {
				t.Errorf("%s lacks %s", role, text)
			}
		}
	}
	roleHas(`"weight":1`, `"limits":{"gpus":3}`)

	b.enter(`[name="limits:gpus"]`, "4")
	b.until(`document.querySelector(".primary").ariaDisabled === "true"`)
	b.click("[type=submit]")
	b.sees("eng +1 3 → 4")
	b.click(".primary")
	b.sees("Applied.")
	roleHas(`"weight":2`, `"limits":{"gpus":4}`, `"guarantees":{"gpus":2}`)

	b.enter(`[name="limits:gpus"]`, "2\r")
	b.sees("more than the limit of 2")
	b.click("[type=checkbox]")
	b.click("[type=submit]")
	b.sees("eng −1 3 → 2")
	b.click(".primary")
	b.sees("Applied.")
	roleHas(`"limits":{"gpus":2}`)
}
