package server

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"
)

// limitFiles makes the server's writes fail past an offset, as on a full disk. The function lifts that.
func (p *process) limitFiles(size uint64) (lift func()) {
	var before unix.Rlimit
	check(p.t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	check(p.t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: before.Max}, nil))
	return func() { check(p.t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &before, nil)) }
}

func TestDiskFills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := startProcess(t, "--work_dir="+dir)
	load := newWorkload(server.client)
	stop := load.start(server)
	load.awaitRounds(5)

	lift := server.limitFiles(128 << 10)
	server.log.await(t, "a commit failed")
	server.awaitStatus("GET /ready", http.StatusServiceUnavailable)
	stop()
	_, err := server.try("GET /ready", "")
	if err == nil {
		t.Fatal("the server is ready on a full disk")
	}
	mentions(t, err.Error(), "storage is failing")
	equal(t, "status of a write", statusOf(server.try("POST /v1/weights", `{"role": "r", "weight": 2}`)), http.StatusServiceUnavailable)
	server.do("GET /health", "")
	load.verify(server.client)

	lift()
	server.awaitStatus("GET /ready", http.StatusOK)
	server.log.await(t, "storage has recovered")
	stop = load.start(server)
	load.awaitRounds(5)
	server.kill()
	stop()
	auditFolder(t, dir)
	load.verify(startProcess(t, "--work_dir="+dir, byHand).client)
}
