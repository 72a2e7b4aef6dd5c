package shipping

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

var repository = must(filepath.Abs("../../.."))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func need(t *testing.T, program, from string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is missing; install %s", program, from)
	}
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func script(name string) string { return filepath.Join(repository, "scripts", name) }

// run runs a program that must succeed, and returns its output.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &complaints)
	}
	return string(output)
}

// process is a program in a session of its own, with its stdout and stderr as one text.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	input io.WriteCloser
	// ended closes when the program has ended, and so has everything else that had its output open.
	ended, wrote chan struct{}

	mu   sync.Mutex
	text string
}

func start(t *testing.T, env []string, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(program, args...), ended: make(chan struct{}), wrote: make(chan struct{}, 1)}
	p.cmd.Dir, p.cmd.Env, p.cmd.SysProcAttr = t.TempDir(), env, &syscall.SysProcAttr{Setsid: true}
	p.cmd.Stdout, p.cmd.Stderr, p.input = p, p, must(p.cmd.StdinPipe())
	check(t, p.cmd.Start())
	go func() {
		// The status is read from ProcessState.
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		select {
		case <-p.ended:
		default:
			_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
			p.status()
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text += string(data)
	select {
	case p.wrote <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text
}

// await returns the last group of a pattern, once the output has it.
func (p *process) await(pattern string) string {
	p.t.Helper()
	for deadline, last := time.After(patience), false; ; {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(p.output()); match != nil {
			return match[len(match)-1]
		}
		if last {
			p.t.Fatalf("%s never said %q, only:\n%s", p.cmd, pattern, p.output())
		}
		select {
		case <-p.wrote:
		case <-p.ended:
			p.t.Logf("%s has ended: %s", p.cmd, p.cmd.ProcessState)
			last = true
		case <-deadline:
			last = true
		}
	}
}

// status is the exit status as a shell gives it.
func (p *process) status() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%s, or something that it started, did not end:\n%s", p.cmd, p.output())
	}
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// exits checks the exit status, and that the output has each of some texts.
func (p *process) exits(want int, texts ...string) *process {
	p.t.Helper()
	if got := p.status(); got != want {
		p.t.Fatalf("%s exits with %d, want %d:\n%s", p.cmd, got, want, p.output())
	}
	for _, text := range texts {
		if !strings.Contains(p.output(), text) {
			p.t.Errorf("%s does not say %q:\n%s", p.cmd, text, p.output())
		}
	}
	return p
}

func (p *process) signal(signal syscall.Signal) *process {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(signal))
	return p
}

func (p *process) send(text string) *process {
	p.t.Helper()
	_, err := io.WriteString(p.input, text)
	check(p.t, err)
	return p
}
