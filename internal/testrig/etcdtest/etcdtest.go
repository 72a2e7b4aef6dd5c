// Package etcdtest runs a real etcd on loopback for a test.
package etcdtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allot/allot/internal/testrig/testport"
)

const startTimeout = time.Minute

// Server is one etcd process, which ends with the test. Auto-compaction is off.
type Server struct {
	// URL is where clients reach it. It stays the same across Stop and Start.
	URL string
	// Certificates is set by [NewTLS].
	Certificates Certificates

	t       testing.TB
	dir     string
	flags   []string
	health  string
	process *exec.Cmd
	exited  chan struct{}
}

// New starts the etcd that is on PATH with any further flags, or skips the test if there is none.
func New(t testing.TB, flags ...string) *Server {
	t.Helper()
	return startMembers(t, 1, "http", flags)[0]
}

// NewTLS is New for an etcd that speaks TLS and demands a client certificate.
func NewTLS(t testing.TB, flags ...string) *Server {
	t.Helper()
	files := NewCertificates(t)
	s := startMembers(t, 1, "https", append(flags, "--client-cert-auth", "--trusted-ca-file="+files.CA, "--cert-file="+files.Cert, "--key-file="+files.Key))[0]
	s.Certificates = files
	return s
}

// NewCluster starts the members of one etcd.
func NewCluster(t testing.TB, size int) []*Server {
	t.Helper()
	return startMembers(t, size, "http", nil)
}

func startMembers(t testing.TB, size int, scheme string, flags []string) (members []*Server) {
	t.Helper()
	if _, err := exec.LookPath("etcd"); err != nil {
		t.Skip("etcd is not on PATH; install the package etcd-server, or run this under scripts/etcd.sh")
	}
	var peers []string
	for i := range size {
		s := &Server{URL: freeURL(t, scheme), t: t, dir: t.TempDir(), health: freeURL(t, "http")}
		t.Cleanup(s.Stop)
		name, peer := fmt.Sprint("m", i), freeURL(t, "http")
		s.flags = append([]string{
			// On a busy machine an fsync or a login could outlast a lease. What a killed process wrote is kept even so.
			"--unsafe-no-fsync", "--bcrypt-cost=4",
			"--name=" + name, "--data-dir=" + filepath.Join(s.dir, "data"),
			"--listen-client-urls=" + s.URL, "--advertise-client-urls=" + s.URL, "--listen-metrics-urls=" + s.health,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
		}, flags...)
		if size == 1 {
			// This makes the start quick. Among several members on a busy machine it would set off elections.
			s.flags = append(s.flags, "--heartbeat-interval=20", "--election-timeout=200")
		}
		members = append(members, s)
		peers = append(peers, name+"="+peer)
	}
	for _, s := range members {
		s.flags = append(s.flags, "--initial-cluster="+strings.Join(peers, ","))
	}
	must(t, launch(members...))
	return members
}

func freeURL(t testing.TB, scheme string) string {
	return scheme + "://127.0.0.1:" + testport.Reserve(t)
}

// Start starts a stopped etcd on the same data and ports, and waits until it serves.
func (s *Server) Start() {
	s.t.Helper()
	must(s.t, launch(s))
}

// launch starts all the members before it waits for any, since none is healthy without a quorum.
func launch(members ...*Server) error {
	for _, s := range members {
		if err := s.spawn(); err != nil {
			return err
		}
	}
	for _, s := range members {
		if err := s.awaitHealth(); err != nil {
			output, _ := os.ReadFile(filepath.Join(s.dir, "log"))
			return fmt.Errorf("%w:\n%s", err, output)
		}
	}
	return nil
}

func (s *Server) spawn() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	process, exited := exec.Command("etcd", s.flags...), make(chan struct{})
	// etcd takes settings from the environment too. Version 3.4 needs this one on Arm.
	process.Env = []string{"ETCD_UNSUPPORTED_ARCH=arm64"}
	process.Stdout, process.Stderr = log, log
	if err := errors.Join(process.Start(), log.Close()); err != nil {
		return err
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // It ends by being killed.
		close(exited)
	}()
	return nil
}

func (s *Server) awaitHealth() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.health+"/health", nil)
	if err != nil {
		return err
	}
	request.Close = true
	for {
		if reply, err := http.DefaultClient.Do(request); err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New("etcd has exited")
		case <-ctx.Done():
			return errors.New("etcd has not become healthy")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop kills etcd, and waits until it is gone.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have exited already.
		<-s.exited
		s.process = nil
	}
}

// Snapshot copies etcd's data as it is now. Its result restarts etcd on that copy, with the leases of that time.
func (s *Server) Snapshot() (restore func()) {
	data, saved := filepath.Join(s.dir, "data"), filepath.Join(s.t.TempDir(), "data")
	s.Pause()
	defer s.Resume()
	must(s.t, os.CopyFS(saved, os.DirFS(data)))
	return func() {
		s.Stop()
		must(s.t, errors.Join(os.RemoveAll(data), os.Rename(saved, data)))
		s.Start()
	}
}

// Pause freezes etcd, so that its connections stay open and nothing is answered.
func (s *Server) Pause() { must(s.t, s.process.Process.Signal(syscall.SIGSTOP)) }

// Resume undoes Pause.
func (s *Server) Resume() { must(s.t, s.process.Process.Signal(syscall.SIGCONT)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
