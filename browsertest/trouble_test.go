package browsertest

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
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

func TestCredentials(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials.json")
	admit := func(readerSecret string) {
		check(t, os.WriteFile(file, []byte(`{"credentials": [{"principal": "admin", "secret": "the-admins-long-secret", "access": "admin"},
			{"principal": "reader", "secret": "`+readerSecret+`"}]}`), 0o600))
	}
	admit("the-readers-long-secret")
	s := serve(t, "--credentials="+file)
	host := strings.TrimPrefix(s.url, "http://")
	s.url = "http://admin:the-admins-long-secret@" + host
	s.fill()

	b := open(t, "about:blank", "status of 403", "status of 401")
	b.cancelPasswordPrompts()
	b.do(chromedp.Navigate("http://reader:the-readers-long-secret@" + host + "/#/what-if?role=eng"))
	b.enter(`[name="limits:gpus"]`, "5\r")
	b.sees("eng +2 3 → 5")
	b.click(".primary")
	b.sees("You are not allowed to do this.")

	admit("a-secret-that-has-changed")
	s.call(http.MethodPost, "/v1/config/reload", "")
	b.sees("The server needs credentials.", "Sign in")
}
