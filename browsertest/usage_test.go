package browsertest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestUsageHasTotalsForParents(t *testing.T) {
	t.Parallel()
	p := serve(t).fill().behindProxy()
	b := open(t, p.url+"/#/usage", "status of 503")
	b.sees("GPU-hours by day", "All roles 100%", "eng 86%", "eng/ml 86%", "web 14%")

	p.intercept("GET /v1/usage/history", fail)
	b.choose("days", "90")
	b.lacks("eng/ml")
	b.sees("This could not be read")
	p.restore()
	b.sees("eng/ml 86%")
}

func TestTheCSVIsTheTableOnTheScreen(t *testing.T) {
	t.Parallel()
	p, periods := serve(t).behindProxy(), make(chan string, 100)
	// Real tasks would take hours to use this much.
	p.intercept("GET /v1/usage/history", func(w http.ResponseWriter, r *http.Request) {
		periods <- r.FormValue("from") + "-to-" + r.FormValue("to")
		_, _ = fmt.Fprintf(w, `{"groups": [
			{"key": {"day": %q, "role": "eng/ml"}, "resource_seconds": {"gpus": 7200, "mem": 3686400}},
			{"key": {"day": %q, "role": "eng/ml"}, "resource_seconds": {"gpus": 7200}},
			{"key": {"day": %[2]q, "role": "eng"}, "resource_seconds": {"gpus": 12600}},
			{"key": {"day": %[2]q, "role": "=a,b;@c"}, "resource_seconds": {"gpus": 9000}}]}`, r.FormValue("from"), r.FormValue("to"))
	})
	b := open(t, p.url+"/#/usage?days=30")
	b.sees("All roles 100% 10 1 eng 75% 7.5 1 eng/ml 40% 4 1 =a,b;@c 25% 2.5 0")
	name, content := b.download(".heading button")
	if want := "usage-" + <-periods + ".csv"; name != want {
		t.Errorf("the file is %s, not %s", name, want)
	}
	want := []string{"Role,Part of all GPU-hours (%),GPU-hours,Memory GiB-hours", "All roles,100,10,1", "eng,75,7.5,1", "eng/ml,40,4,1", `"'=a,b;'@c",25,2.5,0`, ""}
	if content != strings.Join(want, "\n") {
		t.Errorf("the CSV is\n%s", content)
	}
}
