package runner

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

// TestMain keeps a keeper, which no test here should start, from running the tests again.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != KeeperCommand {
		m.Run()
	}
}

func open(t *testing.T, folder string) *Runner {
	r, err := Open(Config{WorkDir: folder})
	check(t, err)
	t.Cleanup(r.Close)
	return r
}

// awaitEnd returns the first end that the runner has for the server.
func awaitEnd(t *testing.T, r *Runner) api.AttemptReport {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		select {
		case <-r.news:
		case <-ctx.Done():
			t.Fatal("no end is reported")
		}
		if reports := r.report().Attempts; len(reports) > 0 {
			return reports[0]
		}
	}
}

func TestAnAttemptThatItsKeeperNeverStartedIsBegunAtOnce(t *testing.T) {
	folder := t.TempDir()
	check(t, os.Mkdir(filepath.Join(folder, "commands"), 0o700))
	// To have these open is to be the keeper.
	handles, err := files(filepath.Join(folder, "commands", "1")).create()
	check(t, err)
	r := open(t, folder)
	r.act(api.Work{Assignments: []api.Assignment{{Key: "1", State: api.TaskStaging, Launch: &api.Launch{Insecure: true}}}})
	closeAll(handles)
	// Only a launch can find this fault.
	if end := awaitEnd(t, r); end.State != api.TaskFailed || !strings.Contains(end.Message, "--insecure") {
		t.Errorf("the end is %+v", end)
	}
}

func TestAnAttemptThatIsStoppedDuringTheLookupNeverStarts(t *testing.T) {
	r := open(t, t.TempDir())
	r.accounts = &accounts{runAs: "slow", known: map[string]account{"slow": {}}, since: time.Now().Add(time.Hour)}
	r.accounts.mu.Lock()
	r.act(api.Work{Assignments: []api.Assignment{{Key: "1", State: api.TaskStaging, Launch: &api.Launch{}}}})
	r.act(api.Work{Assignments: []api.Assignment{{Key: "1", State: api.TaskKilling, Grace: 30}}})
	r.accounts.mu.Unlock()
	if end := awaitEnd(t, r); end != (api.AttemptReport{Key: "1", State: api.TaskKilled}) {
		t.Errorf("the end is %+v", end)
	}
}

func TestARecordSaysHowFarItsCommandGot(t *testing.T) {
	for text, want := range map[string]api.TaskState{
		"":         "",
		"\n{\"sta": api.TaskStarting,
		"\n{\"state\":\"TASK_RUNNING\"}\n{\"state\":\"TASK_FI":                                api.TaskRunning,
		"\n{\"state\":\"TASK_RUNNING\"}\n{\"state\":\"TASK_FI\n{\"state\":\"TASK_FINISHED\"}": api.TaskFinished,
	} {
		path := filepath.Join(t.TempDir(), "1")
		check(t, os.WriteFile(path, []byte(text), 0o600))
		if got := files(path).lastReport().State; got != want {
			t.Errorf("the record %q has the state %q, want %q", text, got, want)
		}
	}
}
