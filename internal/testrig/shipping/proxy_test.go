package shipping

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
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

// startNginx puts nginx in front of a server, with a location block that names the default port, and returns its URL.
func startNginx(t *testing.T, s *server, location string) string {
	t.Helper()
	need(t, "nginx", "the package nginx")
	if !strings.Contains(location, "http://127.0.0.1:5050") {
		t.Fatalf("this does not lead to the server: %s", location)
	}
	dir, address := t.TempDir(), "127.0.0.1:"+testport.Reserve(t)
	var folders string
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		folders += fmt.Sprintf("%s_temp_path %[1]s; ", kind)
	}
	settings := fmt.Sprintf("daemon off; pid nginx.pid; error_log stderr notice; events {} http { access_log off; %s server { listen %s; %s } }",
		folders, address, strings.ReplaceAll(location, "http://127.0.0.1:5050", s.url))
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(settings), 0o600))
	start(t, nil, "nginx", "-e", "stderr", "-p", dir, "-c", "nginx.conf").await("start worker process")
	return "http://" + address
}

func TestBehindNginxAsTheManualSays(t *testing.T) {
	t.Parallel()
	const host = "allot.example:8080"
	_, rest, _ := strings.Cut(read(repository, "docs/operations.md"), "```nginx\n")
	location, _, _ := strings.Cut(rest, "```")
	s := startServer(t, nil, installed(t), "--allowed_hosts=allot.example")
	proxy := startNginx(t, s, location)
	registered := browse(t, http.MethodPost, proxy+"/v1/frameworks", host, `{"id": "f", "name": "f"}`)
	equal(t, "the status of a browser's write", registered.StatusCode, http.StatusCreated)
	check(t, registered.Body.Close())
	checkEventsArrive(t, s, proxy, host)
}

// Over HTTP/1.0, which is its default, nginx holds a reply back until its buffer is full.
func TestEventsPassThroughNginxThatBuffers(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil, installed(t))
	s.call(http.MethodPost, "/v1/frameworks", `{"id": "f", "name": "f"}`)
	proxy := startNginx(t, s, "location / { proxy_pass http://127.0.0.1:5050; proxy_http_version 1.0; }")
	checkEventsArrive(t, s, proxy, strings.TrimPrefix(s.url, "http://"))
}

func checkEventsArrive(t *testing.T, s *server, proxy, host string) {
	t.Helper()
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
