package browsertest

import (
	"strings"
	"testing"
)

func TestALostServerIsReportedAndFoundAgain(t *testing.T) {
	folder := "--work_dir=" + t.TempDir()
	s := serve(t, folder).fill()
	// The browser itself logs each call that gets no reply.
	b := open(t, s.url, "net::ERR_")
	b.sees("Live", "3.5 of 8")
	s.stop()
	b.sees("The server is unreachable.", "Not live", "3.5 of 8")
	serve(t, folder, "--port="+s.url[strings.LastIndex(s.url, ":")+1:])
	b.sees("Live")
	b.until(`!document.querySelector("#trouble *")`)
}
