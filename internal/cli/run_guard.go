package cli

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/supervise"
)

// guard is the second process of a run: the command's parent, which keeps the lease.
//
// The command joins the process group of the typed process, so that the terminal treats it as if it had been typed
// itself. The guard has a group of its own. It is thus untouched by Ctrl-C and Ctrl-Z, and is still there to stop the
// command if the typed process is killed. That one supervises the guard in turn, for when it is the guard that dies.
type guard struct {
	process *supervise.Process
	// line brings one byte when the guard is ready. It takes an order, and then the signals to pass on.
	line *os.File
}

// order tells the guard to start the command.
type order struct {
	Framework, Task, Agent, Devices string
	Deadline                        time.Time
	Clock                           serverClock
	// Group is the process group for the command.
	Group int
}

// inGroup runs a program on this process's streams, in a process group, which is a new one for 0.
func inGroup(cmd *exec.Cmd, group int) *exec.Cmd {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// A group that began outside this PID namespace has no number by which to join it again, so nobody leaves it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: syscall.Getpgrp() != 0, Pgid: group}
	return cmd
}

func (r *runner) startGuard() (*guard, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find allot's own file: %w", err)
	}
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make a line to the command's guard: %w", err)
	}
	// The guard inherits its end under the number that it has. ExtraFiles would replace a file that the command is to inherit.
	syscall.CloseOnExec(ends[0])
	defer func() { _ = syscall.Close(ends[1]) }()
	g := &guard{line: os.NewFile(uintptr(ends[0]), "guard")}
	cmd := exec.Command(self, append([]string{"run", "--guard=" + strconv.Itoa(ends[1]), "--as-script=" + r.script, "--"}, r.argv...)...)
	ignoreCtrlZWithoutAShell()
	if g.process, err = supervise.Start(inGroup(cmd, 0), ownGrace); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the command's guard: %w", err), g.line.Close())
	}
	return g, nil
}

// awaitReady keeps short the time in which a Ctrl-C neither withdraws the task nor reaches the command.
func (g *guard) awaitReady() error {
	if _, err := g.line.Read(make([]byte, 1)); err != nil {
		return errors.New("the process that guards the command has ended")
	}
	return nil
}

// dismiss ends a guard that has had no order.
func (g *guard) dismiss() {
	g.process.Stop(0)
	g.process.Wait()
	_ = g.line.Close()
}

// run has the command started, and passes signals on until all of it is gone. The guard's status is the command's.
func (g *guard) run(task api.Task, signals <-chan os.Signal) (exit supervise.Exit, ctrlC bool) {
	defer func() { _ = g.line.Close() }()
	// A write fails only if the guard has ended, which the loop learns by itself.
	line := gob.NewEncoder(g.line)
	_ = line.Encode(order{
		Framework: task.FrameworkID, Task: task.ID, Agent: task.AgentID, Devices: joinInts(task.GPUIndices),
		Deadline: task.DeadlineAt, Clock: clockOf(task), Group: syscall.Getpgrp(),
	})
	for {
		select {
		case caught := <-signals:
			// The terminal sends these two to the command itself, and many programs take a second one as "quit without saving".
			if (caught == syscall.SIGINT || caught == syscall.SIGQUIT) && inForeground() {
				ctrlC = ctrlC || caught == syscall.SIGINT
			} else {
				_ = line.Encode(numberOf(caught))
			}
		case <-g.process.Gone():
			if len(signals) == 0 {
				return g.process.Wait(), ctrlC
			}
		}
	}
}

// beGuard is the whole life of the guard, and returns the command's status.
func (r *runner) beGuard(ctx context.Context) int {
	// Whoever signals both processes must not leave the command without its guard, nor signal it twice.
	catchSignals()
	syscall.CloseOnExec(r.guardLine)
	file := os.NewFile(uintptr(r.guardLine), "guard")
	line := gob.NewDecoder(file)
	var o order
	if _, err := file.WriteString("\n"); err != nil || line.Decode(&o) != nil {
		return statusRunFailed
	}
	command, err := r.startCommand(o)
	// Outside the foreground, a message could otherwise suspend the guard. It comes now so that the command does not inherit it.
	signal.Ignore(syscall.SIGTTOU)
	if err != nil {
		r.say("cannot start the command: " + err.Error())
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
			return statusNoCommand
		}
		return statusCannotRun
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.framework, r.taskID = o.Framework, o.Task
	// The lease is fresh, so a command that ends at once is spared the calls.
	calls := time.AfterFunc(100*time.Millisecond, func() {
		go r.watchWindows(ctx, o)
		r.keepLease(ctx, command, o)
	})
	defer calls.Stop()
	go func() {
		for number := syscall.Signal(0); line.Decode(&number) == nil; {
			command.Signal(number)
		}
		typed := "allot run"
		if r.script != "" {
			typed = "the script"
		}
		r.stop(command, ownGrace, typed+" was killed, so the command is stopped")
	}()
	return command.Wait().Status
}

func (r *runner) startCommand(o order) (*supervise.Process, error) {
	path, err := exec.LookPath(r.argv[0])
	// A shell obeys a PATH with the working folder on it.
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, err
	}
	// By default CUDA numbers the fastest device first, and not as nvidia-smi does.
	env := append(os.Environ(), "CUDA_VISIBLE_DEVICES="+o.Devices, "CUDA_DEVICE_ORDER=PCI_BUS_ID", "ALLOT_TASK_ID="+o.Task)
	command, err := supervise.Start(inGroup(&exec.Cmd{Path: path, Args: r.argv, Env: env}, o.Group), ownGrace)
	if !errors.Is(err, syscall.ENOEXEC) {
		return command, err
	}
	// A shell takes a file without a "#!" line for a script of its own.
	bash, _ := exec.LookPath("bash")
	shell := cmp.Or(bash, "/bin/sh")
	return supervise.Start(inGroup(&exec.Cmd{Path: shell, Args: append([]string{shell, path}, r.argv[1:]...), Env: env}, o.Group), ownGrace)
}
