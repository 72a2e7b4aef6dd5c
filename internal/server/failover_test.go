package server

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allot/allot/internal/testrig/etcdtest"
)

// startPair returns a leader, and a standby that knows of it.
func startPair(t *testing.T, etcd *etcdtest.Server) (leader, standby *process) {
	leader = startProcess(t, "--etcd="+etcd.URL)
	leader.awaitStatus("GET /ready", http.StatusOK)
	standby = startProcess(t, "--etcd="+etcd.URL)
	awaitPresentTerm(standby, etcd)
	return leader, standby
}

// awaitPresentTerm waits until a server has seen the election that etcd holds now.
func awaitPresentTerm(p *process, etcd *etcdtest.Server) {
	p.t.Helper()
	held, err := etcd.Client().Get(p.t.Context(), "/allot/leader")
	check(p.t, err)
	if len(held.Kvs) == 0 {
		p.t.Fatal("no server leads")
	}
	p.log.await(p.t, fmt.Sprintf(`"leader":%q,"term":%d,`, held.Kvs[0].Value, held.Kvs[0].CreateRevision))
}

func checkRole(p *process, ready int, elected float64) {
	p.t.Helper()
	equal(p.t, "status of /health", statusOf(p.try("GET /health", "")), http.StatusOK)
	equal(p.t, "status of /ready", statusOf(p.try("GET /ready", "")), ready)
	got, published := p.snapshot()["master/elected"]
	equal(p.t, "master/elected is published", published, true)
	equal(p.t, "master/elected", got, elected)
}

// openWait opens a stream and a wait that nothing satisfies. The function checks that both have ended, the wait with 503.
func openWait(p *process) (checkEnded func()) {
	p.do("POST /v1/agents", `{"id": "only", "resources": "slots:1"}`)
	p.do("POST /v1/frameworks", `{"id": "f", "name": "f", "mode": "tasks"}`)
	stream, status := p.subscribe("f"), make(chan int, 1)
	go func() {
		status <- statusOf(p.try("POST /v1/frameworks/f/tasks?wait=5m", `{"id": "t", "count": 2, "resources": "slots:1"}`))
	}()
	// Only one of the two fits, so once it is placed the wait is open and stays so.
	for decode[task](p.t, stream.await("update")).State != "TASK_STAGING" {
		continue
	}
	return func() {
		p.t.Helper()
		equal(p.t, "status of the wait", <-status, http.StatusServiceUnavailable)
		_, err := io.ReadAll(stream.body)
		check(p.t, err)
	}
}

func TestLeaderKilledUnderLoad(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.New(t)
	leader, standby := startPair(t, etcd)
	servers := []*process{leader, standby, startProcess(t, "--etcd="+etcd.URL)}
	checkRole(leader, http.StatusOK, 1)
	checkRole(standby, http.StatusServiceUnavailable, 0)
	load := newWorkload(standby.client)
	stop := load.start(servers...)
	load.awaitRounds(12)

	killed := time.Now()
	leader.kill()
	standby.awaitStatus("POST /v1/allocator/run", http.StatusOK)
	t.Logf("a standby served %v after the kill", time.Since(killed))
	load.awaitRounds(12)
	stop()
	load.verify(standby.client)
	equal(t, "the number of leaders", servers[1].snapshot()["master/elected"]+servers[2].snapshot()["master/elected"], 1)
}

// The leader is paused, so that its connections stay open and only the change of leader can end what they carry.
func TestChangeOfLeaderEndsForwardedCalls(t *testing.T) {
	t.Parallel()
	leader, standby := startPair(t, etcdtest.New(t))
	checkEnded := openWait(standby)
	leader.signal(syscall.SIGSTOP)
	checkEnded()
	standby.awaitStatus("GET /ready", http.StatusOK)
	checkRole(standby, http.StatusOK, 1)
	equal(t, "the placed task's state", get[task](standby.client, "/v1/frameworks/f/tasks/t-0").State, "TASK_STAGING")
}

func TestALeaderHandsOverWithoutWaitingForASlowClient(t *testing.T) {
	t.Parallel()
	leader, standby := startPair(t, etcdtest.New(t))
	startUpload(leader.client)
	leader.signal(syscall.SIGTERM)
	standby.awaitStatus("GET /ready", http.StatusOK)
	equal(t, "the leader gave up on the client first", strings.Contains(leader.log.String(), "did not finish in time"), false)
}

func TestAStandbyDrainsForwardedCalls(t *testing.T) {
	t.Parallel()
	leader, standby := startPair(t, etcdtest.New(t))
	checkEnded, upload := openWait(standby), startUpload(standby.client)
	standby.signal(syscall.SIGTERM)
	checkEnded()
	upload(`{"role": "late", "weight": 2}`)
	equal(t, "exit code", standby.exitCode(), 0)
	mentions(t, string(leader.do("GET /v1/weights", "")), `"late"`)
}

func TestLeaderPausedPastItsLease(t *testing.T) {
	t.Parallel()
	old, successor := startPair(t, etcdtest.New(t))
	load := newWorkload(old.client)
	stop := load.start(old, successor)
	load.awaitRounds(8)

	old.signal(syscall.SIGSTOP)
	successor.awaitStatus("GET /ready", http.StatusOK)
	load.awaitRounds(8)
	old.signal(syscall.SIGCONT)
	old.log.await(t, "no longer leading")
	old.awaitStatus("GET /v1/weights", http.StatusOK)
	checkRole(old, http.StatusServiceUnavailable, 0)
	load.awaitRounds(8)
	stop()
	load.verify(old.client)

	// Whatever the old leader had committed behind its successor's back would come to light in the next load.
	successor.run()
	agents, tasks := list[placement](successor.client, "agents"), list[placement](successor.client, "tasks")
	successor.stop()
	old.awaitStatus("GET /ready", http.StatusOK)
	equal(t, "etcd has the successor's agents", slices.Equal(list[placement](old.client, "agents"), agents), true)
	equal(t, "etcd has the successor's tasks", slices.Equal(list[placement](old.client, "tasks"), tasks), true)
	load.verify(old.client)
}

func TestEtcdStoppedAndStarted(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.New(t)
	leader, standby := startPair(t, etcd)
	load := newWorkload(leader.client)
	stop := load.start(leader, standby)
	load.awaitRounds(8)

	etcd.Stop()
	for _, server := range []*process{leader, standby} {
		equal(t, "status of a write", statusOf(server.try("POST /v1/weights", `{"role": "r", "weight": 2}`)), http.StatusServiceUnavailable)
		server.log.await(t, "no longer leading", "cannot stand for election")
		checkRole(server, http.StatusServiceUnavailable, 0)
	}
	etcd.Start()
	started := time.Now()
	standby.awaitStatus("POST /v1/allocator/run", http.StatusOK)
	t.Logf("service resumed %v after etcd", time.Since(started))
	// That call may have gone by what the standby knew before the outage, and dropping that fails calls once more.
	awaitPresentTerm(standby, etcd)
	load.awaitRounds(8)
	stop()
	load.verify(standby.client)
}

func TestEtcdWithTLSAndAPassword(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.NewTLS(t)
	etcd.RequirePassword("allot", "open sesame", "/team")
	files, password := etcd.Certificates, filepath.Join(t.TempDir(), "password")
	flags := []string{
		"--etcd=" + etcd.URL, "--etcd_prefix=/team", "--etcd_ca=" + files.CA, "--etcd_cert=" + files.Cert, "--etcd_key=" + files.Key,
		"--etcd_user=allot", "--etcd_password_file=" + password,
	}
	writeFile(t, password, "not sesame\n")
	_, message := refusedStart(t, allot(t, flags...))
	mentions(t, message, "password")

	writeFile(t, password, "open sesame\n")
	server := startProcess(t, flags...)
	server.awaitStatus("GET /ready", http.StatusOK)
	server.do("POST /v1/agents", `{"id": "a", "resources": "cpus:1"}`)
	shown := string(server.do("GET /v1/config", "")) + string(server.do("GET /flags", ""))
	server.stop()
	equal(t, "a password is shown", strings.Contains(message+shown+server.log.String(), "sesame"), false)

	server = startProcess(t, flags...)
	server.awaitStatus("GET /v1/agents/a", http.StatusOK)
}
