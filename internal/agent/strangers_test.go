package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"github.com/allot/allot/api"
)

// oneGPU returns a machine with the GPU "a", and a function that sets how nvidia-smi answers when asked for processes.
func oneGPU(t *testing.T, log zerolog.Logger) (*gpus, func(script string)) {
	t.Helper()
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	says := func(script string) {
		if err := os.WriteFile(filepath.Join(bin, "nvidia-smi"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	says("echo 0, a, T4")
	g := newGPUs(nil, log)
	g.list(t.Context())
	return g, says
}

func TestStrangers(t *testing.T) {
	free, granted := api.Agent{GPUsAvailable: []float64{1}}, api.Agent{GPUsAvailable: []float64{0}}
	for name, test := range map[string]struct {
		known, before, after string
		record               api.Agent
		err                  error
		want                 string
	}{
		"on a free GPU":             {before: "echo a, 7", after: "echo a, 7", record: free, want: "7"},
		"on a granted one":          {before: "echo a, 7", after: "echo a, 7", record: granted},
		"on one granted in part":    {before: "echo a, 7", after: "echo a, 7", record: api.Agent{GPUsAvailable: []float64{0.5}}},
		"a task that ends":          {before: "echo a, 7", record: free},
		"one task after another":    {before: "echo a, 7", after: "echo a, 8", record: free},
		"a stranger that stays":     {known: "7", before: "echo a, 7", after: "echo a, 7", record: granted, want: "7"},
		"one that starts another":   {known: "7", before: "echo a, 7", after: "echo a, 8", record: granted, want: "8"},
		"one that leaves":           {known: "7", record: granted},
		"while the server is away":  {known: "7", before: "echo a, 7", err: errors.New("no answer"), want: "7"},
		"unknown while it is away":  {before: "echo a, 7", after: "echo a, 7", err: errors.New("no answer")},
		"when the query is refused": {known: "7", before: "exit 2", record: free},
	} {
		g, says := oneGPU(t, zerolog.Nop())
		g.strangers = map[int]string{0: test.known}
		says(test.before)
		g.findStrangers(t.Context(), func(context.Context) (api.Agent, error) {
			says(test.after)
			return test.record, test.err
		})
		want := []api.Fault{}
		if test.want != "" {
			want = append(want, api.Fault{GPU: new(0), Reason: strangerReason + test.want})
		}
		if diff := cmp.Diff(want, g.state().faults); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestARefusedQueryIsToldOnce(t *testing.T) {
	var log strings.Builder
	g, says := oneGPU(t, zerolog.New(&log))
	says("echo not a valid field; exit 2")
	g.findStrangers(t.Context(), nil)
	g.findStrangers(t.Context(), nil)
	if strings.Count(log.String(), "not a valid field") != 1 {
		t.Errorf("the log is %s", &log)
	}
}
