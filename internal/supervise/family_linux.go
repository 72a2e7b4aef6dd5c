package supervise

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// family is the descendants of this process.
type family struct {
	// strangers are children from before the command. A shell leaves some to a program that it execs, such as the
	// tee of "> >(tee log)".
	strangers []*os.Process
}

func adopt() (family, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return family{}, fmt.Errorf("cannot become a subreaper: %w", err)
	}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return family{}, fmt.Errorf("cannot follow processes without /proc and the kernel's CONFIG_PROC_CHILDREN: %w", err)
	}
	var f family
	// There is seldom a child, which the kernel tells far sooner than /proc does.
	if err := unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil); errors.Is(err, unix.ECHILD) {
		return f, nil
	}
	for _, pid := range children(os.Getpid()) {
		if stranger, err := os.FindProcess(pid); err == nil {
			f.strangers = append(f.strangers, stranger)
		}
	}
	return f, nil
}

// heads returns the children of this process that belong to the command.
func (f family) heads() []int {
	return slices.DeleteFunc(children(os.Getpid()), func(pid int) bool {
		return slices.ContainsFunc(f.strangers, func(s *os.Process) bool {
			return s.Pid == pid && !errors.Is(s.Signal(syscall.Signal(0)), os.ErrProcessDone)
		})
	})
}

// empty only matters beside strangers. Without them, the kernel says when no child is left.
func (f family) empty() bool { return len(f.strangers) > 0 && len(f.heads()) == 0 }

// terminate also sends SIGCONT, since a suspended process sees no SIGTERM until it goes on.
func (f family) terminate() { f.signal(syscall.SIGTERM, syscall.SIGCONT) }

func (f family) kill() { f.signal(syscall.SIGKILL) }

// signal reaches each descendant once, parents first. A process group would not do: the command may share the
// caller's, and any descendant can leave it.
func (f family) signal(signals ...syscall.Signal) {
	self := os.Getpid()
	seen := map[int]bool{self: true}
	var visit func(pids []int)
	visit = func(pids []int) {
		for _, pid := range pids {
			if seen[pid] {
				continue
			}
			// The pidfd is taken before the check, so the signal cannot go to a process that got the id afterwards.
			process, err := os.FindProcess(pid)
			if err != nil {
				continue
			}
			var below []int
			if seen[parent(pid)] {
				// They are listed first, to spare what a handler of the signal starts in order to clean up.
				seen[pid], below = true, children(pid)
				for _, signal := range signals {
					_ = process.Signal(signal)
				}
			}
			_ = process.Release()
			visit(below)
		}
	}
	visit(f.heads())
	// One whose parent ended by itself during the walk has moved up to this process.
	visit(f.heads())
}

// children returns none for a process that is gone. The kernel keeps a list for each thread.
func children(pid int) []int {
	var pids []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// parent returns 0 for a process that is gone.
func parent(pid int) int { return statOf(pid).parent }

// reapSome waits until a child ends, and reaps all that have. It returns the exit of command if that was found among
// them, and whether there are other children still.
func reapSome(command int) (exit Exit, found, others bool) {
	for options := 0; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, options|syscall.WALL, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case pid <= 0:
			return exit, found, err == nil
		case pid == command && status.Signaled():
			exit, found = Exit{Status: 128 + int(status.Signal()), Signal: status.Signal()}, true
		case pid == command:
			exit, found = Exit{Status: status.ExitStatus()}, true
		}
		options = syscall.WNOHANG
	}
}
