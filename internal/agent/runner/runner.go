// Package runner runs the commands that the server places on one machine, each at most once.
//
// Each attempt has a keeper: a process that starts the command, outlives the agent, and writes what happened into a
// record. The agent only starts keepers, reads their records and tells the server, so it can be killed at any moment.
package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"github.com/rs/zerolog"

	"github.com/allot/allot/api"
)

// strayGrace is how long a command has to end when its task has ended already.
const strayGrace = 5 * time.Second

// Config is the settings of a [Runner].
type Config struct {
	// WorkDir is the folder of its records.
	WorkDir string
	// RunAs is the account of all commands, if it is set.
	RunAs string
	// Insecure takes commands that the server accepted without credentials.
	Insecure bool
	Log      zerolog.Logger
}

// Runner is the commands of one machine. Its methods are safe for concurrent use.
type Runner struct {
	config   Config
	accounts *accounts
	lock     *os.File
	instance string
	// news is signalled when there is something to report, and troubled when the work folder has failed.
	news, troubled chan struct{}

	mu sync.Mutex
	// seen is the version of the last work that was acted on.
	seen     string
	attempts map[string]*attempt
	// reading has the ids of the log reads that are being answered.
	reading map[string]bool
}

// Open takes charge of a work folder, and of the commands that an earlier agent started there.
func Open(config Config) (_ *Runner, err error) {
	if config.WorkDir, err = filepath.Abs(config.WorkDir); err != nil {
		return nil, err
	}
	r := &Runner{config: config, news: make(chan struct{}, 1), troubled: make(chan struct{}, 1), attempts: map[string]*attempt{}, reading: map[string]bool{}}
	if r.accounts, err = newAccounts(config.RunAs); err != nil {
		return nil, err
	}
	if err := r.openFolder(); err != nil {
		r.Close()
		return nil, fmt.Errorf("the work folder %s: %w", config.WorkDir, err)
	}
	if r.accounts.sharesOwn() {
		config.Log.Warn().Str("account", config.RunAs).Msg("everyone's commands run as the agent's own account, so they can read its secret and each other's logs")
	}
	return r, nil
}

func (r *Runner) openFolder() (err error) {
	if err := os.MkdirAll(r.recordsDir(), 0o700); err != nil {
		return err
	}
	if r.lock, err = os.Open(r.recordsDir()); err != nil {
		return err
	}
	if err := checkPrivate(r.lock); err != nil {
		return err
	}
	if err := syscall.Flock(int(r.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another agent is using it; give each its own --work-dir")
	} else if err != nil {
		return err
	}
	if r.instance, err = instanceIn(r.config.WorkDir); err != nil {
		return err
	}
	return r.adoptAll()
}

// checkPrivate refuses a folder in which someone else could forge or remove records.
func checkPrivate(folder *os.File) error {
	info, err := folder.Stat()
	if err == nil && (ownerOf(info) != os.Geteuid() || info.Mode().Perm()&0o022 != 0) {
		return fmt.Errorf("another account owns %s, or can write to it", folder.Name())
	}
	return err
}

// instanceIn returns the name by which the server knows the owner of these records.
func instanceIn(folder string) (string, error) {
	path := filepath.Join(folder, "instance")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text())
		err = renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(folder))
	}
	return string(text), err
}

func (r *Runner) recordsDir() string { return filepath.Join(r.config.WorkDir, "commands") }

// Close gives up the work folder. Commands run on.
func (r *Runner) Close() { _ = r.lock.Close() }

// Instance tells this machine from another that would have its name.
func (r *Runner) Instance() string { return r.instance }

// Spec says which commands it takes.
func (r *Runner) Spec() api.Runner {
	return api.Runner{Insecure: r.config.Insecure, User: r.accounts.onlyUser()}
}

// StopAll stops every command, and returns when all that they started is gone, or ctx ends.
func (r *Runner) StopAll(ctx context.Context) {
	r.act(api.Work{})
	r.mu.Lock()
	var left []*attempt
	for _, a := range r.attempts {
		left = append(left, a)
	}
	r.mu.Unlock()
	for _, a := range left {
		select {
		case <-a.gone:
		case <-ctx.Done():
		}
	}
}

// Fault returns why the machine cannot start commands, or "". Only the work folder is tried, which no task's fields can spoil.
func (r *Runner) Fault() string {
	probe, err := os.CreateTemp(r.recordsDir(), "probe-*")
	if err == nil {
		_, err = probe.Write(make([]byte, 4096))
		err = errors.Join(os.Remove(probe.Name()), err, probe.Close())
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Sprintf("the agent cannot write to %s: %v", r.config.WorkDir, failed.Err)
	}
	return ""
}

// Troubled is signalled when a command could not start because of a [Runner.Fault].
func (r *Runner) Troubled() <-chan struct{} { return r.troubled }

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pause reports whether the time has passed before ctx ended.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
