package shipping

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/testrig/testport"
)

// prefix is where the server that most tests use is installed.
var prefix string

func TestMain(m *testing.M) {
	// An agent refuses a work folder that its group can write to.
	syscall.Umask(0o022)
	prefix = must(os.MkdirTemp("", "allot-shipping"))
	defer func() { _ = os.RemoveAll(prefix) }()
	// Some tests run the binary as another account.
	if err := os.Chmod(prefix, 0o755); err != nil {
		panic(err)
	}
	// A background job ignores these, and passes that on to the scripts under test unless they are caught here.
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	m.Run()
}

var install = sync.OnceValue(func() error {
	if output, err := exec.Command(script("install.sh"), prefix).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func installed(t *testing.T) string {
	t.Helper()
	check(t, install())
	return filepath.Join(prefix, "bin", "allot")
}

// server is an installed binary that listens on loopback.
type server struct {
	*process
	url   string
	token string
}

func startServer(t *testing.T, env []string, binary string, flags ...string) *server {
	t.Helper()
	p := start(t, env, binary, append([]string{"--ip=127.0.0.1", "--port=" + testport.Reserve(t), "--work_dir=" + t.TempDir()}, flags...)...)
	return &server{process: p, url: p.await(`"url":"([^"]*)".*"listening"`)}
}

func (s *server) port() string { return s.url[strings.LastIndexByte(s.url, ':')+1:] }

func (s *server) crash() { s.signal(syscall.SIGKILL).status() }

// restart starts a crashed server again, on the same port and data.
func (s *server) restart() {
	s.t.Helper()
	s.process = startServer(s.t, s.cmd.Env, s.cmd.Path, s.cmd.Args[1:]...).process
}

// call makes a request that must succeed, and returns the reply.
func (s *server) call(method, path, body string) string {
	s.t.Helper()
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body)))
	request.Close = true
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	reply, err := http.DefaultClient.Do(request)
	check(s.t, err)
	defer func() { _ = reply.Body.Close() }()
	text := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s %s", method, path, reply.Status, text)
	}
	return text
}

func get[T any](s *server, path string) (value T) {
	s.t.Helper()
	check(s.t, json.Unmarshal([]byte(s.call(http.MethodGet, path, "")), &value))
	return value
}
