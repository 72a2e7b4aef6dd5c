package server

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/allot/allot/internal/testrig/etcdtest"
)

func saveBackup(p *process) string {
	file := filepath.Join(p.t.TempDir(), "backup")
	writeFile(p.t, file, string(p.do("GET /v1/backup", "")))
	return file
}

func checkRestoreRefused(t *testing.T, place, backup string, reason string) {
	t.Helper()
	code, message := refusedStart(t, allot(t, place, "--restore="+backup))
	equal(t, "exit code", code, 1)
	mentions(t, message, "cannot restore "+backup, reason)
}

func TestRestoreMovesStateBetweenFolderAndEtcd(t *testing.T) {
	t.Parallel()
	server := startProcess(t)
	load := newWorkload(server.client)
	stop := load.start(server)
	load.awaitRounds(4)
	stop()

	for _, place := range []string{"--etcd=" + etcdtest.New(t).URL, "--work_dir=" + t.TempDir()} {
		backup, cut := saveBackup(server), filepath.Join(t.TempDir(), "cut")
		whole := readText(t, backup)
		writeFile(t, cut, whole[:len(whole)/2])
		checkRestoreRefused(t, place, cut, "damaged")

		server = startProcess(t, place, "--restore="+backup)
		server.awaitStatus("GET /ready", http.StatusOK)
		load.verify(server.client)
		check(t, load.addAgents(server.client, load.serial.Add(1)))
		server.stop()

		checkRestoreRefused(t, place, backup, "Nothing was changed")
		server = startProcess(t, place)
		server.awaitStatus("GET /ready", http.StatusOK)
		load.verify(server.client)
	}
}
