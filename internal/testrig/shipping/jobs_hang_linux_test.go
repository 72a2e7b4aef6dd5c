package shipping

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestJobsWhoseStartHangsCanBeStopped(t *testing.T) {
	c := newIdleCluster(t)
	run(t, c.shared, "bash", "-c", `printf '#!/bin/sh\necho started >>started\n' >program; chmod 755 program`)
	id := c.alice.submitProgram("--host box-0 --gpus 4", "./program")
	// A lease keeps an exec of the file waiting, as a mount that hangs would.
	program := must(os.Open(filepath.Join(c.shared, "program")))
	defer func() { _ = program.Close() }()
	if _, err := unix.FcntlInt(program.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		t.Skipf("the scratch folder's file system has no leases: %v", err)
	}
	c.startAgents()
	eventually(t, "the lease once the exec waits", unix.F_RDLCK, func() int { return must(unix.FcntlInt(program.Fd(), unix.F_GETLEASE, 0)) })

	c.alice.allot("cancel", "--grace", "1h", id).exits(0)
	c.awaitTask(id, "TASK_KILLED deleted")
	must(unix.FcntlInt(program.Fd(), unix.F_SETLEASE, unix.F_UNLCK))
	c.alice.output("--host box-0 --gpus 4", "true")
	equal(t, "starts", c.lines("started"), nil)
}
