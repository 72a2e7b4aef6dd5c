package shipping

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

type service struct {
	Environment map[string]string `json:"environment"`
	Ports       []struct {
		HostIP string `json:"host_ip"`
	} `json:"ports"`
	Volumes []struct {
		Type   string `json:"type"`
		Source string `json:"source"`
	} `json:"volumes"`
}

func composeServices(t *testing.T, flags ...string) map[string]service {
	t.Helper()
	need(t, "docker-compose", "docker-compose from conda-forge")
	var project struct {
		Services map[string]service `json:"services"`
	}
	check(t, json.Unmarshal([]byte(run(t, repository, "docker-compose", append(flags, "config", "--format=json")...)), &project))
	return project.Services
}

func TestCompose(t *testing.T) {
	t.Parallel()
	equal(t, "services", slices.Sorted(maps.Keys(composeServices(t))), []string{"allot", "grafana", "prometheus"})
	all := composeServices(t, "--profile=failover")
	equal(t, "services with failover", slices.Sorted(maps.Keys(all)), []string{"allot", "allot-a", "allot-b", "etcd", "grafana", "prometheus"})
	for name, s := range all {
		for _, port := range s.Ports {
			equal(t, "the address of a port of "+name, port.HostIP, "127.0.0.1")
		}
		for _, volume := range s.Volumes {
			if _, err := os.Stat(volume.Source); err != nil && volume.Type == "bind" {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestComposeServersAnswerOnlyToTheirOwnNames(t *testing.T) {
	t.Parallel()
	all := composeServices(t, "--profile=failover")
	for _, name := range []string{"allot", "allot-a", "allot-b"} {
		names := all[name].Environment["ALLOT_ALLOWED_HOSTS"]
		// On loopback a foreign name is refused anyway. That its own passes shows that the list is in force, as it is on any address.
		s := startServer(t, []string{"ALLOT_ALLOWED_HOSTS=" + names}, installed(t))
		for host, want := range map[string]int{name + ":5050": http.StatusCreated, "localhost:5050": http.StatusCreated, "other.example:5050": http.StatusForbidden} {
			reply := browse(t, http.MethodPost, s.url+"/v1/agents", host, `{"resources": "cpus:1"}`)
			equal(t, name+" as "+host, reply.StatusCode, want)
			check(t, reply.Body.Close())
		}
	}
}

func TestPrometheusFiles(t *testing.T) {
	t.Parallel()
	need(t, "promtool", "the package prometheus")
	dir := filepath.Join(repository, "deploy/prometheus")
	run(t, dir, "promtool", "check", "config", "prometheus.yml")
	run(t, dir, "promtool", "test", "rules", "alerts_test.yml")
}

// instruction returns the rest of the Dockerfile's line that starts in a given way.
func instruction(t *testing.T, start string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + start + `(.*)$`).FindStringSubmatch(read(repository, "Dockerfile"))
	if match == nil {
		t.Fatalf("the Dockerfile has no %s", start)
	}
	return match[1]
}

// TestDockerfile follows the Dockerfile without a container: its context, its build command, its variables and its health check.
func TestDockerfile(t *testing.T) {
	t.Parallel()
	need(t, "busybox", "the package busybox")
	installed(t)
	source, out := copyTree(t), t.TempDir()
	for _, ignored := range strings.Fields(read(repository, ".dockerignore")) {
		check(t, os.RemoveAll(filepath.Join(source, ignored)))
	}
	run(t, source, "sh", "-c", strings.ReplaceAll(instruction(t, `COPY \. \.\nRUN `), "/out", out))
	bin := strings.ReplaceAll(strings.Fields(instruction(t, "COPY --from=build "))[0], "/out", out)
	checkBinaries(t, bin)

	s := startServer(t, strings.Fields("ALLOT_"+instruction(t, "ENV ALLOT_")), filepath.Join(bin, "allot"))
	if strings.Contains(s.output(), "not a setting") {
		t.Errorf("the server says:\n%s", s.output())
	}
	// Docker hands the host's proxy to each container. This one answers 404.
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	applets := t.TempDir()
	check(t, os.Symlink(must(exec.LookPath("busybox")), filepath.Join(applets, "wget")))
	env := []string{"PATH=" + applets, "ALLOT_PORT=" + s.port(), "http_proxy=" + proxy.URL, "no_proxy=127.0.0.1"}
	start(t, env, "sh", "-c", instruction(t, "HEALTHCHECK .* CMD ")).exits(0)
}
