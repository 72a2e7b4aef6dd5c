package supervise

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// KillMarked is for a command whose supervisor has died. It kills the processes that have a variable such as
// "NAME=value" in their environment, with their descendants, and returns when they are gone.
func KillMarked(variable string) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		var found []*os.Process
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && hasVariable(pid, variable) {
				found = appendIf(found, pid, func() bool { return hasVariable(pid, variable) })
			}
		}
		if len(found) == 0 {
			return
		}
		for i := 0; i < len(found); i++ {
			for _, pid := range children(found[i].Pid) {
				found = appendIf(found, pid, func() bool { return parent(pid) == found[i].Pid && !hasVariable(pid, variable) })
			}
		}
		for _, process := range found {
			_ = process.Kill()
			_ = process.Release()
		}
	}
}

// appendIf takes the pidfd before the check, so that no signal can go to a process that got the id afterwards.
func appendIf(list []*os.Process, pid int, check func() bool) []*os.Process {
	process, err := os.FindProcess(pid)
	if err != nil {
		return list
	}
	if !check() {
		_ = process.Release()
		return list
	}
	return append(list, process)
}

func hasVariable(pid int, variable string) bool {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(text), "\x00"), variable)
}
