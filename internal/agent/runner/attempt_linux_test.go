package runner

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

// TestMain keeps a keeper, which no test here should start, from running the tests again.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != KeeperCommand {
		// A work folder must not be open to the group.
		syscall.Umask(0o022)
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

func TestALaunchThatIsLeftOutIsAskedForAgain(t *testing.T) {
	folder := t.TempDir()
	check(t, os.Mkdir(filepath.Join(folder, "commands"), 0o700))
	// With its keeper alive, the attempt goes on starting.
	handles, err := files(filepath.Join(folder, "commands", "1")).create()
	check(t, err)
	r := open(t, folder)
	for i, step := range []struct {
		launch   *api.Launch
		seen     string
		starting int
	}{{nil, "", 0}, {&api.Launch{Insecure: true}, "v", 1}, {nil, "v", 1}} {
		r.act(api.Work{Version: "v", Assignments: []api.Assignment{{Key: "1", State: api.TaskStaging, Launch: step.launch}}})
		if got := r.report(); got.Seen != step.seen || len(got.Starting) != step.starting || len(got.Attempts) > 0 {
			t.Errorf("after reply %d it reports %+v", i, got)
		}
	}
	closeAll(handles)
	if end := awaitEnd(t, r); !strings.Contains(end.Message, "--insecure") {
		t.Errorf("it ends as %+v, and so has not kept its launch", end)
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

func TestAnAttemptOfWhichOnlyThePipesAreLeftIsLost(t *testing.T) {
	folder := t.TempDir()
	check(t, os.Mkdir(filepath.Join(folder, "commands"), 0o700))
	record := filepath.Join(folder, "commands", "1")
	handles, err := files(record).create()
	check(t, errors.Join(err, os.Remove(record)))
	r := open(t, folder)
	r.act(api.Work{Assignments: []api.Assignment{{Key: "1", State: api.TaskStaging, Launch: &api.Launch{Insecure: true}}}})
	closeAll(handles)
	if end := awaitEnd(t, r); end.State != api.TaskLost {
		t.Errorf("the end is %+v", end)
	}
}

func TestAStopEndsAPreparationThatHangs(t *testing.T) {
	stops := make(chan time.Duration)
	hang := func() (*exec.Cmd, error) {
		stops <- time.Minute
		<-t.Context().Done()
		return exec.Command("true"), nil
	}
	if _, err := start(hang, stops); !errors.Is(err, errStopped) {
		t.Errorf("the error is %v", err)
	}
}

func TestAnInstanceIsOneFolderOnOneMachine(t *testing.T) {
	instance := func(folder string, on machine) string {
		name, err := instanceIn(folder, on)
		check(t, err)
		return name
	}
	folder, copied, here := t.TempDir(), t.TempDir(), machine{"1", "a"}
	first := instance(folder, here)
	check(t, os.CopyFS(copied, os.DirFS(folder)))
	if instance(folder, here) != first {
		t.Error("a restart is another instance")
	}
	for what, other := range map[string]string{
		"a copy": instance(copied, here), "another machine id": instance(folder, machine{"2", "a"}), "another hostname": instance(folder, machine{"1", "b"}),
	} {
		if other == first {
			t.Errorf("%s is the same instance", what)
		}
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
		if got, _ := files(path).lastEntry(); got.State != want {
			t.Errorf("the record %q has the state %q, want %q", text, got.State, want)
		}
	}
}
