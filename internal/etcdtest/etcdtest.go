// Package etcdtest runs a real etcd on loopback for a test.
package etcdtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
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
	return start(t, "http", flags)
}

// NewTLS is New for an etcd that speaks TLS and demands a client certificate.
func NewTLS(t testing.TB, flags ...string) *Server {
	t.Helper()
	files := NewCertificates(t)
	s := start(t, "https", append(flags, "--client-cert-auth", "--trusted-ca-file="+files.CA, "--cert-file="+files.Cert, "--key-file="+files.Key))
	s.Certificates = files
	return s
}

func start(t testing.TB, scheme string, flags []string) *Server {
	t.Helper()
	if _, err := exec.LookPath("etcd"); err != nil {
		t.Skip("etcd is not on PATH; install the package etcd-server, or run this under scripts/etcd.sh")
	}
	s := &Server{t: t}
	var err error
	// Another process may take a port between its choice and its use.
	for range 3 {
		s.dir = t.TempDir()
		t.Cleanup(s.Stop)
		addresses := freeAddresses(t, 3)
		peer := "http://" + addresses[1]
		s.URL, s.health = scheme+"://"+addresses[0], "http://"+addresses[2]
		s.flags = append([]string{
			"--name=test", "--data-dir=" + filepath.Join(s.dir, "data"), "--heartbeat-interval=20", "--election-timeout=200",
			"--listen-client-urls=" + s.URL, "--advertise-client-urls=" + s.URL, "--listen-metrics-urls=" + s.health,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=test=" + peer,
		}, flags...)
		if err = s.launch(); err == nil {
			return s
		}
		s.Stop()
	}
	t.Fatal(err)
	return nil
}

func freeAddresses(t testing.TB, n int) (addresses []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer func() { must(t, listener.Close()) }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// Start starts a stopped etcd on the same data and ports, and waits until it serves.
func (s *Server) Start() {
	s.t.Helper()
	must(s.t, s.launch())
}

func (s *Server) launch() error {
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
	if err := s.awaitHealth(); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w:\n%s", err, output)
	}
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
