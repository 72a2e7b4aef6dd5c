package browsertest

import (
	"net/http"
	"strings"
	"testing"
)

func TestALostServerIsReportedAndFoundAgain(t *testing.T) {
	t.Parallel()
	folder := "--work_dir=" + t.TempDir()
	s := serve(t, folder).fill()
	// The browser itself logs each call that gets no reply.
	b := open(t, s.url, "net::ERR_")
	b.sees("Live", "3.5 of 8")
	s.stop()
	b.sees("The server is unreachable.", "Not live", "3.5 of 8")
	b.visit("agents")
	b.sees("Agents This could not be read")
	b.lacks("The numbers are from")
	serve(t, folder, "--port="+s.url[strings.LastIndex(s.url, ":")+1:])
	b.sees("Live", "gpu-1")
	b.until(`!document.querySelector("#trouble *")`)
}

// A call times out later than the test stops waiting, so neither step can pass by that.
func TestAHangIsNoticedAndSoIsItsEnd(t *testing.T) {
	t.Parallel()
	p := serve(t).fill().behindProxy()
	b := open(t, p.url)
	b.sees("Live", "3.5 of 8")
	p.intercept("GET", hang)
	b.sees("Not live", "The server is unreachable.", "3.5 of 8")
	p.restore()
	b.sees("Live")
}

func TestALowRateLimitOnlySlowsThePage(t *testing.T) {
	t.Parallel()
	s := serve(t, `--rate_limits={"aggregate_default_qps": 1, "aggregate_default_capacity": 1}`)
	s.call(http.MethodPost, "/v1/quotas", `{"role": "eng", "limits": {"gpus": 3}}`)
	b := open(t, s.url+"/#/roles", "status of 429")
	b.sees("1 role", "eng", "Due is what")
	b.until(`!document.querySelector("#trouble *")`)
}
