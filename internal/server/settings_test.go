package server

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/allot/allot/internal/version"
)

// sources is the three places that a setting can come from.
type sources struct{ flag, variable, file string }

func (s sources) flags(t *testing.T) []string {
	flags := strings.Fields(s.flag)
	if s.file != "" {
		path := filepath.Join(t.TempDir(), "allot.yaml")
		check(t, os.WriteFile(path, []byte(s.file), 0o600))
		flags = append(flags, "--config="+path)
	}
	return flags
}

func TestSettingsReachTheServer(t *testing.T) {
	t.Parallel()
	const flag, variable, file = "--min-allocatable-resources=cpus:4", "ALLOT_MIN_ALLOCATABLE_RESOURCES=cpus:3", "min_allocatable_resources: cpus:2"
	for name, tc := range map[string]struct {
		sources
		offers int
	}{
		"default":            {sources{}, 4},
		"file":               {sources{file: file}, 3},
		"variable":           {sources{variable: variable}, 2},
		"flag":               {sources{flag: flag}, 1},
		"variable over file": {sources{variable: variable, file: file}, 2},
		"flag over both":     {sources{flag, variable, file}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := allot(t, tc.flags(t)...)
			cmd.Env = append(cmd.Env, strings.Fields(tc.variable)...)
			server := startCommand(t, cmd)
			server.do("POST /v1/agents", `[{"resources": "cpus:1"}, {"resources": "cpus:2"}, {"resources": "cpus:3"}, {"resources": "cpus:4"}]`)
			server.do("POST /v1/frameworks", `{"id": "f", "name": "f"}`)
			server.run()
			equal(t, "the number of offers", len(server.offers("f")), tc.offers)
		})
	}
}

func TestBadSettingStopsTheStart(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		sources
		named string
	}{
		{sources{flag: "--offer_timeout=soon"}, "offer_timeout"},
		{sources{flag: "--offer_timeuot=1s"}, "offer_timeuot"},
		{sources{flag: "--port=65536"}, "port"},
		{sources{flag: "--placement=random"}, "placement"},
		{sources{flag: "--config=absent.yaml"}, "absent.yaml"},
		{sources{flag: "stray"}, "stray"},
		{sources{variable: "ALLOT_HOLD_AFTER=-1s"}, "ALLOT_HOLD_AFTER"},
		{sources{file: "max_completed_frameworks: many"}, "max_completed_frameworks"},
		{sources{file: "colour: red"}, "colour"},
	} {
		t.Run(tc.named, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "data")
			cmd := allot(t, append([]string{"--work_dir=" + dir}, tc.flags(t)...)...)
			cmd.Env = append(cmd.Env, strings.Fields(tc.variable)...)
			code, message := refusedStart(t, cmd)
			equal(t, "exit code", code, 2)
			// The file's path has the test's name in it.
			mentions(t, regexp.MustCompile(`\S*allot\.yaml`).ReplaceAllString(message, ""), tc.named)
			if _, err := os.Stat(dir); err == nil {
				t.Error("the data folder was created")
			}
		})
	}
}

func TestPortInUse(t *testing.T) {
	t.Parallel()
	taken, err := url.Parse(startInProcess(t).url)
	check(t, err)
	code, message := refusedStart(t, allot(t, "--port="+taken.Port()))
	equal(t, "exit code", code, 1)
	mentions(t, message, taken.Host, "--port")
}

func TestHeadersAreLimited(t *testing.T) {
	t.Parallel()
	server := startInProcess(t)
	for size, want := range map[int]int{maxHeaderBytes - 1000: http.StatusOK, 2 * maxHeaderBytes: http.StatusRequestHeaderFieldsTooLarge} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.url+"/health", nil)
		check(t, err)
		request.Header.Set("Padding", strings.Repeat("x", size))
		reply, err := http.DefaultClient.Do(request)
		check(t, err)
		check(t, reply.Body.Close())
		equal(t, "the status", reply.StatusCode, want)
	}
}

func TestEachRequestLogsOneLine(t *testing.T) {
	t.Parallel()
	server := startProcess(t)
	server.do("GET /health", "")
	server.stop()
	mentions(t, server.log.await(t, "/health"), `"method":"GET"`, `"status":200`, `"duration_ms":`)
	equal(t, "the number of lines about the request", strings.Count(server.log.String(), "/health"), 1)
}

func TestVersion(t *testing.T) {
	t.Parallel()
	equal(t, "the outcome", finish(t, allot(t, "--version")), outcome{stdout: "allot " + version.Number + "\n"})
}

func TestHelpAndManualListTheSameSettings(t *testing.T) {
	t.Parallel()
	help := finish(t, allot(t, "--help"))
	equal(t, "exit code", help.code, 0)
	equal(t, "stderr", help.stderr, "")
	manual := readPage(t, "docs/settings.md")
	listed := regexp.MustCompile(`(?m)^  --(\w+) .*?(?:\(default (.*)\))?$`).FindAllStringSubmatch(help.stdout, -1)
	for _, setting := range listed {
		row := "\n| `" + setting[1] + "` |"
		if setting[2] != "" {
			row += " `" + strings.ReplaceAll(setting[2], "|", `\|`) + "` |"
		}
		if !strings.Contains(manual, row) {
			t.Errorf("docs/settings.md lacks the row %q", row)
		}
	}
	equal(t, "the number of settings in the manual", strings.Count(manual, "\n| `"), len(listed))
}
