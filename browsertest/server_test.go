package browsertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "allot-browsertest")
	if err != nil {
		return err
	}
	binary = filepath.Join(folder, "bin", "allot")
	if output, err := exec.Command("../scripts/install.sh", folder).CombinedOutput(); err != nil {
		return fmt.Errorf("building the server: %w\n%s", err, output)
	}
	m.Run()
	closeChromium()
	return os.RemoveAll(folder)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type server struct {
	t      *testing.T
	url    string
	stop   func()
	client *http.Client
}

// serve starts a server whose runs happen only on request. Later flags win.
func serve(t *testing.T, flags ...string) *server {
	cmd := exec.Command(binary, append([]string{"--port=0", "--work_dir=" + t.TempDir(), "--allocation_interval=0", "--log_format=json"}, flags...)...)
	log, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	s := &server{t: t, client: http.DefaultClient, stop: func() { _, _ = cmd.Process.Kill(), cmd.Wait() }}
	t.Cleanup(s.stop)
	for lines := bufio.NewScanner(log); s.url == ""; {
		if !lines.Scan() {
			t.Fatal("the server did not start")
		}
		var line struct{ URL string }
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			t.Log(lines.Text())
		}
		s.url = line.URL
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s
}

func (s *server) call(method, path, body string) string {
	s.t.Helper()
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	check(s.t, err)
	reply, err := s.client.Do(request)
	check(s.t, err)
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	check(s.t, err)
	if reply.StatusCode >= http.StatusBadRequest {
		s.t.Fatalf("%s %s: %s", method, path, text)
	}
	return string(text)
}

func (s *server) post(path, body string) {
	s.t.Helper()
	s.call(http.MethodPost, path, body)
}

// submit gives a role a framework of the same name, and tasks of one GPU each.
func (s *server) submit(role, user string, tasks int) {
	s.t.Helper()
	id := strings.ReplaceAll(role, "/", "-")
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": %q, "name": %[1]q, "roles": [%q], "mode": "tasks", "user": %q}`, id, role, user))
	s.post("/v1/frameworks/"+id+"/tasks", fmt.Sprintf(`{"id": "job", "count": %d, "resources": "gpus:1"}`, tasks))
}

// roleHas checks a role's JSON, without its white space, for each text.
func (s *server) roleHas(role string, texts ...string) {
	s.t.Helper()
	reply := strings.Join(strings.Fields(s.call(http.MethodGet, "/v1/roles/"+role, "")), "")
	for _, text := range texts {
		if !strings.Contains(reply, text) {
			s.t.Errorf("%s lacks %s", reply, text)
		}
	}
}

// fill leaves eng/ml with 3 GPUs, which is its limit, and 2 tasks waiting. web has half a GPU.
func (s *server) fill() *server {
	s.post("/v1/agents", `[{"id": "gpu-1", "resources": "gpus:8;cpus:16;mem:64GB", "attributes": {"rack": "r1"}},
		{"id": "cpu-1", "resources": "cpus:4;mem:16GB", "reserved": {"web": {"cpus": 2}}}]`)
	s.call(http.MethodPut, "/v1/agents/cpu-1/maintenance", `{"start": "2001-01-01T00:00:00Z"}`)
	s.post("/v1/quotas", `{"role": "eng", "guarantees": {"gpus": 2}, "limits": {"gpus": 3}}`)
	s.post("/v1/frameworks", `{"id": "train", "name": "Training", "roles": ["eng/ml"], "mode": "tasks"}`)
	s.post("/v1/frameworks", `{"id": "shop", "name": "Storefront", "roles": ["web"], "mode": "tasks"}`)
	s.post("/v1/frameworks/train/tasks", `{"id": "job", "count": 5, "resources": "gpus:1;cpus:2"}`)
	s.post("/v1/frameworks/shop/tasks", `{"id": "rank", "resources": "gpus:0.5;mem:8GB", "labels": {"tier": "gold"}}`)
	s.post("/v1/allocator/run", "")
	return s
}
