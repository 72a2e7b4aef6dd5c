package server

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/testrig/testport"
)

const (
	// asServer, set in the environment, makes the test binary behave as allot.
	asServer = "RUN_AS_ALLOT"
	// patience only keeps a broken test from hanging. Nothing is measured against it.
	patience = 2 * time.Minute
	// byHand has runs happen only when the test asks for one.
	byHand = "--allocation_interval=0"

	repository = "../.."
)

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		go exitWithParent(os.Getppid())
		os.Exit(Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	// The developer's own settings and proxies must not reach the tests.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ALLOT_") || strings.HasSuffix(strings.ToLower(name), "_proxy") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

// exitWithParent keeps a server from outliving a test run that panics or times out, and so skips its clean-up.
func exitWithParent(parent int) {
	for range time.Tick(time.Second) {
		if os.Getppid() != parent {
			os.Exit(1)
		}
	}
}

// scratchFlags returns flags for a free port and a new data folder. Those given go over them.
// The port stays the test's own, since its clients go on calling a server that it has killed.
func scratchFlags(t *testing.T, flags []string) []string {
	return append([]string{"--port=" + testport.Reserve(t), "--work_dir=" + t.TempDir()}, flags...)
}

// startInProcess runs a server inside the test, until the test ends. It is cheaper than [startProcess].
func startInProcess(t *testing.T, flags ...string) *client {
	t.Helper()
	settings, err := config.Load(scratchFlags(t, flags))
	check(t, err)
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	log, ended := newTranscript(), make(chan error, 1)
	go func() {
		defer log.end()
		ended <- serve(ctx, settings, zerolog.New(log))
	}()
	t.Cleanup(func() {
		cancel()
		check(t, <-ended)
	})
	return newClient(t, log.url(t))
}

// process is a server in a process of its own.
type process struct {
	*client
	cmd *exec.Cmd
	log *transcript
}

// command prepares a program in whose environment the test binary is allot. It is killed when the test ends.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	// The race detector would pause for a second at each exit.
	cmd.Env = append(os.Environ(), asServer+"=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	cmd.WaitDelay = time.Second
	return cmd
}

func binary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	check(t, err)
	return path
}

// allot prepares the server's command, on a free port and a new data folder unless the flags say otherwise.
func allot(t *testing.T, flags ...string) *exec.Cmd {
	cmd := command(t, binary(t), scratchFlags(t, flags)...)
	cmd.Dir = t.TempDir()
	return cmd
}

func startProcess(t *testing.T, flags ...string) *process {
	t.Helper()
	return startCommand(t, allot(t, flags...))
}

// startCommand starts a server and waits until it listens.
func startCommand(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	log := launch(t, cmd)
	return &process{newClient(t, log.url(t)), cmd, log}
}

// refusedStart runs a server that must not come to listen, and returns its exit code and its message.
func refusedStart(t *testing.T, cmd *exec.Cmd) (code int, message string) {
	t.Helper()
	log := launch(t, cmd)
	if line := log.await(t, "allot: ", `"listening"`); !strings.HasPrefix(line, "allot: ") {
		t.Fatalf("the server has started: %s", line)
	}
	<-log.ended
	return cmd.ProcessState.ExitCode(), log.String()
}

// launch starts a command, and returns its output, which ends when it has exited.
func launch(t *testing.T, cmd *exec.Cmd) *transcript {
	t.Helper()
	log := newTranscript()
	cmd.Stdout, cmd.Stderr = log, log
	check(t, cmd.Start())
	go func() {
		// Callers read the outcome from cmd.ProcessState.
		_ = cmd.Wait()
		log.end()
	}()
	t.Cleanup(func() {
		<-log.ended
		if strings.Contains(log.String(), "DATA RACE") {
			t.Error(log)
		}
	})
	return log
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(s))
}

// exitCode waits for the process to end. It returns -1 if a signal ended it.
func (p *process) exitCode() int {
	<-p.log.ended
	return p.cmd.ProcessState.ExitCode()
}

// kill is kill -9.
func (p *process) kill() {
	p.t.Helper()
	p.signal(syscall.SIGKILL)
	equal(p.t, "exit code", p.exitCode(), -1)
}

// stop ends the server in good order.
func (p *process) stop() {
	p.t.Helper()
	p.http.CloseIdleConnections()
	p.signal(syscall.SIGTERM)
	if code := p.exitCode(); code != 0 {
		p.t.Fatalf("exit code %d:\n%s", code, p.log)
	}
}

type outcome struct {
	code           int
	stdout, stderr string
}

// finish runs a command that ends by itself.
func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// transcript collects output, and lets a test wait for a line of it.
type transcript struct {
	mu    sync.Mutex
	text  bytes.Buffer
	grown chan struct{}
	ended chan struct{}
}

func newTranscript() *transcript {
	return &transcript{grown: make(chan struct{}, 1), ended: make(chan struct{})}
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	select {
	case tr.grown <- struct{}{}:
	default:
	}
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

func (tr *transcript) end() { close(tr.ended) }

// await returns the first whole line that contains one of the parts. One goroutine at a time may wait.
func (tr *transcript) await(t *testing.T, parts ...string) string {
	t.Helper()
	for over := false; ; {
		for line := range strings.Lines(tr.String()) {
			if strings.HasSuffix(line, "\n") && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) }) {
				return line
			}
		}
		if over {
			t.Fatalf("no line has any of %q:\n%s", parts, tr)
		}
		select {
		case <-tr.grown:
		case <-tr.ended:
			over = true
		case <-time.After(patience):
			over = true
		}
	}
}

func (tr *transcript) url(t *testing.T) string {
	t.Helper()
	var line struct {
		URL string `json:"url"`
	}
	check(t, json.Unmarshal([]byte(tr.await(t, `"listening"`)), &line))
	return line.URL
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		t.Errorf("%q is missing from:\n%s", missing, text)
	}
}

// skipOutsideCI skips a test for want of something that CI has to have.
func skipOutsideCI(t *testing.T, reason error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
