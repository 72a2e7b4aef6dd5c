package runner

import (
	"bytes"
	"cmp"
	"context"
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

// heedWithin is how long a keeper that has not started its command has to act on a stop, before it is killed.
const heedWithin = time.Second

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
		if as.State != api.TaskStaging {
			// Its record may have been removed while it ran.
			supervise.KillOrphans(r.mark(a), supervise.Session{})
		}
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
	for _, file := range entries {
		// A pipe counts too, since it shows that there was a record.
		key, _, _ := strings.Cut(file.Name(), ".")
		if !isKey(key) || r.attempts[key] != nil {
			continue
		}
		a := r.add(key)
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
	for try := 1; ; try++ {
		end, err := r.tryLaunch(a, as)
		if err == nil {
			return end
		}
		a.files.remove()
		r.suspect.Store(true)
		if fault := r.Fault(context.Background()); fault != "" {
			err = errors.New(fault)
			notify(r.troubled)
		}
		switch {
		case try < startTries:
			time.Sleep(startPause)
		// Other lookups work, so the trouble is with this account.
		case errors.Is(err, errLookup):
			return failed(err)
		default:
			r.config.Log.Error().Err(err).Str("task", as.TaskID).Msg("cannot start a command")
			return api.AttemptReport{State: api.TaskLost, Message: "the machine could not start the command: " + err.Error()}
		}
	}
}

// tryLaunch returns an error only if the command is known not to have started, and the machine may be to blame.
func (r *Runner) tryLaunch(a *attempt, as api.Assignment) (api.AttemptReport, error) {
	account, err := r.accounts.of(as.Launch.User)
	switch {
	// The lookup or an earlier try may have taken long.
	case r.isStopped(a):
		return api.AttemptReport{State: api.TaskKilled}, nil
	case errors.Is(err, errLookup):
		return api.AttemptReport{}, err
	case err != nil:
		return failed(err), nil
	}
	r.config.Log.Info().Str("framework", as.FrameworkID).Str("task", as.TaskID).Str("account", account.Name).Msg("starting a command")
	if err := a.files.startKeeper(order{*as.Launch, account, as.TaskID, r.mark(a)}); err != nil {
		return api.AttemptReport{}, err
	}
	end, started := r.follow(a)
	if !started {
		return end, errors.New("its keeper could not write a record")
	}
	return end, nil
}

func (r *Runner) isStopped(a *attempt) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !a.killAt.IsZero()
}

func failed(err error) api.AttemptReport {
	return api.AttemptReport{State: api.TaskFailed, Message: fmt.Sprintf("%.500s", strings.ToValidUTF8(err.Error(), "?"))}
}

// mark is the variable by which the processes of an attempt can be found, its keeper among them.
func (r *Runner) mark(a *attempt) string {
	return "ALLOT_MARK=" + r.instance[:8] + "-" + filepath.Base(string(a.files))
}

func keeperCommand(ctx context.Context, args ...string) *exec.Cmd {
	// This is the agent's own program even if an upgrade has replaced the file.
	keeper := exec.CommandContext(ctx, "/proc/self/exe")
	keeper.Args, keeper.Env, keeper.Dir = append([]string{"allot", KeeperCommand}, args...), []string{"GOMAXPROCS=1"}, "/"
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return keeper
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
	keeper := keeperCommand(context.Background(), string(f))
	keeper.Env, keeper.Stdin, keeper.ExtraFiles = append(keeper.Env, o.Mark), bytes.NewReader(text), handles
	if err := keeper.Start(); err != nil {
		return err
	}
	go func() { _ = keeper.Wait() }()
	return nil
}

// follow waits until nothing of an attempt is left. It returns how the command ended, unless it is known not to have started.
func (r *Runner) follow(a *attempt) (end api.AttemptReport, started bool) {
	session, killed := r.attend(a)
	last, exists := a.files.lastEntry()
	if exists && (last.State == "" || last.State.Ended()) {
		return last.AttemptReport, last.State != ""
	}
	supervise.KillOrphans(r.mark(a), session)
	switch {
	case killed:
		return api.AttemptReport{State: api.TaskKilled}, true
	case !exists:
		return api.AttemptReport{State: api.TaskLost, Message: "the agent's record of the command was removed"}, true
	}
	return api.AttemptReport{State: api.TaskLost, Message: "the machine was restarted, or the process that kept the command was killed"}, true
}

// attend passes stops on to an attempt's keeper until that has gone, and kills one that cannot heed them.
func (r *Runner) attend(a *attempt) (session supervise.Session, killed bool) {
	beats := make(chan struct{})
	go a.files.listen(beats)
	var overdue <-chan time.Time
	for alive, sent := true, false; ; {
		last, _ := a.files.lastEntry()
		if last.State == api.TaskRunning {
			r.noteRunning(a)
		}
		// A record with another mark is a copy, and its session is the business of the original's agent.
		if last.Mark == r.mark(a) {
			session = last.Session
		}
		if !alive {
			return session, killed
		}
		select {
		case _, alive = <-beats:
		case <-a.stops:
			sent, overdue = r.passStop(a, last), time.After(heedWithin)
		case <-overdue:
			// A keeper can do nothing while the exec of its command hangs, nor hear anything without its pipe.
			if now, _ := a.files.lastEntry(); !now.State.Ended() && (now.State != api.TaskRunning || !sent) {
				supervise.KillOrphans(r.mark(a), session)
				killed = true
			}
		}
	}
}

// passStop reports whether the keeper could be told.
func (r *Runner) passStop(a *attempt, last entry) bool {
	r.mu.Lock()
	grace, stray := time.Until(a.killAt), a.stray
	r.mu.Unlock()
	if stray && !last.State.Ended() {
		r.config.Log.Warn().Str("task", cmp.Or(last.Task, "unknown")).Msg("stopping a command whose task was lost or removed meanwhile")
	}
	return a.files.sendStop(grace)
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
