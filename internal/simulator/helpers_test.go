package simulator

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
)

const repository = "../.."

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

func file(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(text)
}

// published returns the path of a published trace, which is not part of the repository.
func published(t testing.TB, name string) string {
	path := filepath.Join(repository, "../shared/data", name)
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the published traces are not there: ", err)
	}
	return path
}

// simulate runs a command that has to succeed, and returns its output.
func simulate(t testing.TB, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := run(t.Context(), args, &stdout, &stderr); code != 0 {
		t.Fatalf("exit code %d: %s", code, &stderr)
	}
	return stdout.String()
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value, json.MatchCaseInsensitiveNames(true)))
	return value
}

// counts and summary are the promised fields of a replay's JSON.
type counts struct{ Jobs, Tasks, Placed, NeverPlaced, Preempted int }

type waits struct{ P50, P95, Max float64 }

type summary struct {
	Counts          counts `json:"-"`
	MakespanSeconds float64
	WaitSeconds     waits
	PeakAllocated   map[string]float64
	Roles           []struct {
		Role                         string
		ResourceSeconds, WaitReasons map[string]float64
		WaitSeconds                  waits
	}
	NeverPlacedReasons []unplaced
}

type unplaced struct {
	Code  string
	Tasks int
}

func summarise(t testing.TB, flags ...string) summary {
	t.Helper()
	text := simulate(t, append([]string{"replay", "--json"}, flags...)...)
	s := decode[summary](t, text)
	s.Counts = decode[counts](t, text)
	return s
}
