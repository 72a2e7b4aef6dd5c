package shipping

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/allot/allot/internal/testrig/testport"
)

// browse makes the request of a page that was loaded from host.
func browse(t *testing.T, method, url, host, body string) *http.Response {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	request.Host, request.Close = host, true
	request.Header.Set("Origin", "http://"+host)
	reply, err := (&http.Client{Timeout: patience}).Do(request)
	check(t, err)
	return reply
}

// startNginx puts nginx in front of a server, set up as the manual says, and returns its URL.
func startNginx(t *testing.T, s *server) string {
	t.Helper()
	need(t, "nginx", "the package nginx")
	location := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(read(repository, "docs/operations.md"))
	if location == nil || !strings.Contains(location[1], "http://127.0.0.1:5050") {
		t.Fatal("the manual has no settings for nginx")
	}
	dir, address := t.TempDir(), "127.0.0.1:"+testport.Reserve(t)
	var folders string
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		folders += fmt.Sprintf("%s_temp_path %[1]s; ", kind)
	}
	settings := fmt.Sprintf("daemon off; pid nginx.pid; error_log stderr notice; events {} http { access_log off; %s server { listen %s; %s } }",
		folders, address, strings.ReplaceAll(location[1], "http://127.0.0.1:5050", s.url))
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(settings), 0o600))
	start(t, nil, "nginx", "-e", "stderr", "-p", dir, "-c", "nginx.conf").await("start worker process")
	return "http://" + address
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	const host = "allot.example:8080"
	s := startServer(t, nil, installed(t), "--allowed_hosts=allot.example")
	proxy := startNginx(t, s)
	registered := browse(t, http.MethodPost, proxy+"/v1/frameworks", host, `{"id": "f", "name": "f"}`)
	equal(t, "the status of a browser's write", registered.StatusCode, http.StatusCreated)
	check(t, registered.Body.Close())

	stream := browse(t, http.MethodGet, proxy+"/v1/frameworks/f/events", host, "")
	defer func() { _ = stream.Body.Close() }()
	lines := bufio.NewScanner(stream.Body)
	await := func(event string) {
		for lines.Scan() {
			if lines.Text() == "event: "+event {
				return
			}
		}
		t.Fatalf("the event %s did not come: %v", event, lines.Err())
	}
	await("subscribed")
	s.call(http.MethodPost, "/v1/agents", `{"resources": "cpus:1"}`)
	await("offers")
}
