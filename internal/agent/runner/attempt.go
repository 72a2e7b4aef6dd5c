package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/supervise"
)

// A machine that cannot start a keeper tries again. That also lets its drain reach the server before the next task is placed.
const startTries, startPause = 3, time.Second

// attempt is one attempt of one task. The runner's mutex guards it.
type attempt struct {
	files  files
	report api.AttemptReport
	// knownToRun says that the server needs no report of its start, and stray that the server no longer lists it.
	knownToRun, stray bool
	// listed is what the server last said of it, if it has yet.
	listed *api.Assignment
	// killAt is when it is to be gone, or zero. stops is signalled when that comes nearer.
	killAt time.Time
	stops  chan struct{}
	// gone is closed when nothing of it is left.
	gone chan struct{}
}

func (r *Runner) add(key string) *attempt {
	a := &attempt{files: files(filepath.Join(r.recordsDir(), key)), report: api.AttemptReport{Key: key}, stops: make(chan struct{}, 1), gone: make(chan struct{})}
	r.attempts[key] = a
	return a
}

func (r *Runner) forget(a *attempt) {
	delete(r.attempts, a.report.Key)
	if isKey(a.report.Key) {
		a.files.remove()
	}
}

func isKey(name string) bool { return name != "" && strings.Trim(name, "0123456789-") == "" }

func (a *attempt) stop(grace time.Duration) {
	if at := time.Now().Add(grace); a.killAt.IsZero() || at.Before(a.killAt) {
		a.killAt = at
		notify(a.stops)
	}
}

// begin takes on an attempt of which there is no record.
func (r *Runner) begin(as api.Assignment) *attempt {
	a := r.add(as.Key)
	go func() {
		switch {
		case as.State == api.TaskKilling:
			r.end(a, api.AttemptReport{State: api.TaskKilled})
		case as.Launch == nil || !isKey(as.Key):
			r.end(a, api.AttemptReport{State: api.TaskLost, Message: "the agent has no record of the command"})
		default:
			r.end(a, r.launch(a, as))
		}
	}()
	return a
}

// adoptAll follows the keepers that an earlier agent started.
func (r *Runner) adoptAll() error {
	entries, err := os.ReadDir(r.recordsDir())
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range entries {
		if !isKey(entry.Name()) {
			continue
		}
		a := r.add(entry.Name())
		go func() {
			if end, started := r.follow(a); started {
				r.end(a, end)
			} else {
				r.drop(a)
			}
		}()
	}
	return err
}

// drop forgets an attempt whose command never started, and begins it afresh if the server has listed it meanwhile.
func (r *Runner) drop(a *attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(a)
	close(a.gone)
	if a.listed != nil && !a.stray {
		r.begin(*a.listed)
	}
	notify(r.news)
}

func (r *Runner) end(a *attempt, report api.AttemptReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	report.Key = a.report.Key
	a.report = report
	if a.stray {
		r.forget(a)
	}
	close(a.gone)
	notify(r.news)
}

// launch runs a command, and returns how it ended.
func (r *Runner) launch(a *attempt, as api.Assignment) api.AttemptReport {
	if as.Launch.Insecure && !r.config.Insecure {
		return failed(errors.New("the command was accepted without credentials, and the agent does not have --insecure"))
	}
	account, err := r.accounts.of(as.Launch.User)
	if err != nil {
		return failed(err)
	}
	r.config.Log.Info().Str("framework", as.FrameworkID).Str("task", as.TaskID).Str("account", account.Name).Msg("starting a command")
	for try := 1; ; try++ {
		// The lookup or an earlier try may have taken long.
		if r.isStopped(a) {
			return api.AttemptReport{State: api.TaskKilled}
		}
		if err = a.files.startKeeper(order{*as.Launch, account, r.mark(a)}); err == nil {
			if end, started := r.follow(a); started {
				return end
			}
			err = errors.New("its keeper could not write a record")
		}
		a.files.remove()
		if fault := r.Fault(); fault != "" {
			err = errors.New(fault)
			notify(r.troubled)
		}
		if try == startTries {
			r.config.Log.Error().Err(err).Str("task", as.TaskID).Msg("cannot start a command")
			return api.AttemptReport{State: api.TaskLost, Message: "the machine could not start the command: " + err.Error()}
		}
		time.Sleep(startPause)
	}
}

func (r *Runner) isStopped(a *attempt) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !a.killAt.IsZero()
}

func failed(err error) api.AttemptReport {
	return api.AttemptReport{State: api.TaskFailed, Message: fmt.Sprintf("%.500s", strings.ToValidUTF8(err.Error(), "?"))}
}

// mark is the variable by which the processes of an attempt can be found without its keeper.
func (r *Runner) mark(a *attempt) string {
	return "ALLOT_MARK=" + r.instance[:min(len(r.instance), 8)] + "-" + filepath.Base(string(a.files))
}

func (f files) startKeeper(o order) error {
	// The order may hold secrets, so it goes neither to the disk nor into the arguments.
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	handles, err := f.create()
	defer closeAll(handles)
	if err != nil {
		return err
	}
	keeper := &exec.Cmd{
		// This is the agent's own program even if an upgrade has replaced the file.
		Path: "/proc/self/exe", Args: []string{"allot", KeeperCommand, string(f)}, Env: []string{"GOMAXPROCS=1"}, Dir: "/",
		Stdin: bytes.NewReader(text), ExtraFiles: handles, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := keeper.Start(); err != nil {
		return err
	}
	go func() { _ = keeper.Wait() }()
	return nil
}

// follow passes stops on to an attempt's keeper until that has gone. It returns how the command ended, unless it never started.
func (r *Runner) follow(a *attempt) (end api.AttemptReport, started bool) {
	beats := make(chan struct{})
	go a.files.listen(beats)
	for alive := true; alive; {
		if a.files.lastReport().State == api.TaskRunning {
			r.noteRunning(a)
		}
		select {
		case _, alive = <-beats:
		case <-a.stops:
			r.mu.Lock()
			grace := time.Until(a.killAt)
			r.mu.Unlock()
			a.files.sendStop(grace)
		}
	}
	end = a.files.lastReport()
	if end.State == "" || end.State.Ended() {
		return end, end.State != ""
	}
	supervise.KillMarked(r.mark(a))
	return api.AttemptReport{State: api.TaskLost, Message: "the machine was restarted, or the process that kept the command was killed"}, true
}

func (r *Runner) noteRunning(a *attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a.report.State == "" {
		a.report.State = api.TaskRunning
		notify(r.news)
	}
}

func closeAll(all []*os.File) {
	for _, c := range all {
		_ = c.Close()
	}
}
