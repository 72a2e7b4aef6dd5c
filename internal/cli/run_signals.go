package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// catchSignals returns those that run passes on. SIGHUP and SIGINT stay ignored for the command if they were, as
// under nohup. Go does not tell whether the others were.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	// A message to a pipe that has been closed must not be the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals
}

func numberOf(caught os.Signal) syscall.Signal {
	number, _ := caught.(syscall.Signal)
	return number
}

// statusOf returns a shell's status for a process that died of a signal.
func statusOf(s syscall.Signal) int { return 128 + int(s) }

// untilSignal does some work, which a signal cuts short. It returns that signal, or else the work's error.
func untilSignal(ctx context.Context, signals <-chan os.Signal, work func(context.Context) error) (syscall.Signal, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case caught := <-signals:
		cancel()
		<-done
		return numberOf(caught), nil
	case err := <-done:
		if len(signals) > 0 {
			return numberOf(<-signals), nil
		}
		return 0, err
	}
}

// dieOf ends the process by SIGINT, SIGTERM or SIGHUP. It returns for any other, of which Go does not die quietly.
func dieOf(s syscall.Signal) {
	if s != syscall.SIGINT && s != syscall.SIGTERM && s != syscall.SIGHUP {
		return
	}
	signal.Reset(s)
	if syscall.Kill(os.Getpid(), s) == nil {
		// Another thread may be the one that takes it.
		time.Sleep(time.Second)
	}
}

// inForeground reports whether the keys of a terminal signal this process.
func inForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(tty) }()
	group, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

// ignoreCtrlZWithoutAShell is for "ssh -t HOST allot run", where nobody could resume the command. The kernel ignores
// the key there by itself, but would take the guard for a shell.
func ignoreCtrlZWithoutAShell() {
	if session, err := unix.Getsid(0); err == nil && session != 0 && session == syscall.Getpgrp() {
		signal.Ignore(syscall.SIGTSTP)
	}
}
