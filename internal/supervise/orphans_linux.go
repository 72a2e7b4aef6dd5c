package supervise

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// KillOrphans is for a command whose supervisor has died or is stuck. It kills the processes that have a variable such
// as "NAME=value" in their environment or are in the session, with their descendants, and returns when they are gone.
//
// The session counts only if its leader is still there. Otherwise it could be that of a later process with the same id.
func KillOrphans(variable string, session Session) {
	// started has the start time of each that was found, since one that is dying has lost its parent and its environment.
	started := map[int]uint64{}
	inSession := session.Leader != 0 && sessionLedBy(session.Leader) == session
	for ; ; time.Sleep(20 * time.Millisecond) {
		all := allProcesses()
		// The kernel gives the id to no other process while the session has a member.
		inSession = inSession && slices.ContainsFunc(all, func(s stat) bool { return s.session == session.Leader }) &&
			!slices.ContainsFunc(all, func(s stat) bool { return s.pid == session.Leader && s.start != session.Start })
		found := withDescendants(all, func(s stat) bool {
			start, known := started[s.pid]
			return known && start == s.start || inSession && s.session == session.Leader || hasVariable(s.pid, variable)
		})
		if found = slices.DeleteFunc(found, func(s stat) bool { return s.dead }); len(found) == 0 {
			return
		}
		for _, s := range found {
			started[s.pid] = s.start
			s.kill()
		}
	}
}

// withDescendants returns the processes that match, and all below them.
func withDescendants(all []stat, matches func(stat) bool) (found []stat) {
	othersBelow := map[int][]stat{}
	for _, s := range all {
		if matches(s) {
			found = append(found, s)
		} else {
			othersBelow[s.parent] = append(othersBelow[s.parent], s)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, othersBelow[found[i].pid]...)
	}
	return found
}

func hasVariable(pid int, variable string) bool {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(text), "\x00"), variable)
}

// sessionLedBy returns the zero value for a process that is gone, or leads none.
func sessionLedBy(pid int) Session {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if s := statOf(pid); err == nil && s.session == pid {
		return Session{Leader: pid, Start: s.start, Boot: string(bytes.TrimSpace(boot))}
	}
	return Session{}
}

// stat is what /proc/PID/stat says of a process.
type stat struct {
	pid, parent, session int
	start                uint64
	// dead says that it only waits to be reaped.
	dead bool
}

func allProcesses() (all []stat) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if s := statOf(pid); s.pid != 0 {
				all = append(all, s)
			}
		}
	}
	return all
}

// statOf returns the zero value for a process that is gone.
func statOf(pid int) stat {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// These are counted from the end of the name, which may itself have brackets and spaces.
	const state, parent, session, threads, start = 0, 1, 3, 17, 19
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) <= start {
		return stat{}
	}
	// A process whose first thread has ended shows as a zombie while the others run.
	s := stat{pid: pid, dead: fields[state] == "Z" && fields[threads] == "1"}
	s.parent, _ = strconv.Atoi(fields[parent])
	s.session, _ = strconv.Atoi(fields[session])
	s.start, _ = strconv.ParseUint(fields[start], 10, 64)
	return s
}

// kill takes the pidfd before the check, so that the signal cannot go to a process that got the id afterwards.
func (s stat) kill() {
	process, err := os.FindProcess(s.pid)
	if err != nil {
		return
	}
	if statOf(s.pid).start == s.start {
		_ = process.Kill()
	}
	_ = process.Release()
}
