package runner

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// do calls f with the account's rights, and none of root's. f must start no goroutine, since only its thread has changed.
func (a *account) do(f func() error) error {
	if os.Getuid() != 0 {
		return f()
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		own, err := unix.Getgroups()
		if err != nil {
			done <- err
			return
		}
		groups, gid := make([]int, len(a.Groups)), os.Getegid()
		for i, group := range a.Groups {
			groups[i] = int(group)
		}
		// Root goes last and comes back first, since the other changes need it.
		if unix.Setgroups(groups) != nil || !setEffective(unix.SYS_SETRESGID, int(a.GID)) || !setEffective(unix.SYS_SETRESUID, int(a.UID)) {
			err = fmt.Errorf("the agent may not take the rights of the account %q", a.Name)
		} else {
			err = f()
		}
		// A thread that stays locked ends with its goroutine.
		if setEffective(unix.SYS_SETRESUID, 0) && setEffective(unix.SYS_SETRESGID, gid) && unix.Setgroups(own) == nil {
			runtime.UnlockOSThread()
		}
		done <- err
	}()
	return <-done
}

// setEffective changes one id of the calling thread, where the usual calls change all threads. The real id stays, so
// the account cannot signal the thread.
func setEffective(call uintptr, id int) bool {
	const unchanged = ^uintptr(0)
	_, _, errno := unix.RawSyscall(call, unchanged, uintptr(id), unchanged)
	return errno == 0
}

// isInProc reports whether a file is one of the kernel's. Those of this process could seem to be the account's.
func isInProc(file *os.File) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(int(file.Fd()), &system) != nil || system.Type == unix.PROC_SUPER_MAGIC
}
