// Package runner runs the commands that the server places on one machine, each at most once.
//
// Each attempt has a keeper: a process that starts the command, outlives the agent, and writes what happened into a
// record. The agent only starts keepers, reads their records and tells the server, so it can be killed at any moment.
package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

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
	// news is signalled when there is something to report, and troubled when a start has found a fault.
	news, troubled chan struct{}
	// suspect is set until programs are known to start, and again after a failed start. Only then does Fault run any.
	suspect atomic.Bool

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
	r.suspect.Store(true)
	if config.RunAs != "" {
		config.Log.Warn().Str("account", config.RunAs).Msg("everyone's commands run as one account, so users can read and write each other's logs")
	}
	if r.accounts.sharesOwn() {
		config.Log.Warn().Msg("that account is the agent's own, so commands can read its secret")
	}
	return r, nil
}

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
