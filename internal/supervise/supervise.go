// Package supervise runs a command, and answers for every process that the command starts.
//
// The calling process becomes Linux's subreaper, so a descendant that loses its parent, as a daemon does, stays
// below it. It then reaps every child that it has. So a process supervises one command at a time, and starts nothing
// else meanwhile: a program with several commands gives each a process of its own.
//
// Nothing polls while the supervisor lives. On other systems the package compiles, and [Start] fails.
package supervise

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Exit is how a command ended.
type Exit struct {
	// Status is as a shell gives it: the command's own, or 128 plus Signal.
	Status int
	// Signal is what the command died of, or 0.
	Signal syscall.Signal
}

// Session names a session for good, where the id of its leader alone may be used again. The zero value names none.
type Session struct {
	Leader int `json:"leader"`
	// Start is when the leader started, in clock ticks since the boot that has the id Boot.
	Start uint64 `json:"start"`
	Boot  string `json:"boot"`
}

// Process is a started command with all its descendants. Its methods are safe for concurrent use.
type Process struct {
	command *os.Process
	family  family
	session Session
	exit    Exit
	gone    chan struct{}

	mu      sync.Mutex
	kill    *time.Timer // nil until the first Stop
	killAt  time.Time
	killing bool
	// ended says that the command itself has, and over that all have.
	ended, over bool
}

// Start starts cmd. Once that has ended, whatever it left running is stopped as by Stop(grace).
//
// The caller chooses the process group, session and account in cmd.SysProcAttr. The streams of cmd must be files or
// nil, and cmd.Wait must not be called. Children that the caller had before are neither stopped nor waited for.
func Start(cmd *exec.Cmd, grace time.Duration) (*Process, error) {
	family, err := adopt()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: cmd.Process, family: family, session: sessionLedBy(cmd.Process.Pid), gone: make(chan struct{})}
	go p.reap(grace)
	return p, nil
}

// Session returns the session that the command was started as the leader of, if it was. See [KillOrphans].
func (p *Process) Session() Session { return p.session }

// Signal sends a signal to the command alone, if that still runs.
func (p *Process) Signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// os.Process holds a pidfd, so this cannot reach another process that has the id by now.
	_ = p.command.Signal(signal)
}

// Stop sends SIGTERM to the command and all its descendants, and SIGKILL to those that are left after grace.
// With no grace it sends only SIGKILL. It does not wait. A later call can only bring the SIGKILL forward, since many
// programs take a second SIGTERM as "quit without saving". It reports whether the command itself was still running.
func (p *Process) Stop(grace time.Duration) (running bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop(grace)
	return !p.ended
}

// stopLeftovers follows the end of the command. A stop that is under way keeps its grace, since
// the command may be a shell that dies at once while its child saves its work.
func (p *Process) stopLeftovers(grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	if p.kill == nil {
		p.stop(grace)
	}
}

func (p *Process) stop(grace time.Duration) {
	at := time.Now().Add(grace)
	switch {
	case p.over:
	case p.kill == nil:
		// Without a grace, chance would decide which signal the command dies of.
		if grace > 0 {
			p.family.terminate()
		}
		p.kill, p.killAt = time.AfterFunc(grace, p.startKilling), at
	case at.Before(p.killAt):
		p.killAt = at
		p.kill.Reset(grace)
	}
}

// Gone is closed when the command and all its descendants have ended. That includes any that the caller has no right
// to signal.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Wait waits for [Process.Gone], and returns how the command itself ended.
func (p *Process) Wait() Exit {
	<-p.gone
	return p.exit
}

func (p *Process) startKilling() {
	p.mu.Lock()
	p.killing = true
	p.mu.Unlock()
	p.killIfDue()
}

func (p *Process) killIfDue() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killing && !p.over {
		p.family.kill()
	}
}

func (p *Process) reap(grace time.Duration) {
	ended := false
	for {
		exit, found, others := reapSome(p.command.Pid)
		if found && !ended {
			p.exit, ended = exit, true
		}
		if !others || ended && p.family.empty() {
			break
		}
		if ended {
			p.stopLeftovers(grace)
		}
		// A process that was forked during the last round of SIGKILL has come to us with its parent's end.
		p.killIfDue()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended, p.over = true, true
	if p.kill != nil {
		p.kill.Stop()
	}
	_ = p.command.Release()
	close(p.gone)
}
