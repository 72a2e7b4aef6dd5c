package supervise

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// never is a grace that a passing test does not wait for. No test is parallel, since each reaps all children.
const never = time.Hour

type script struct {
	*Process
	t      *testing.T
	output *bufio.Reader
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a line of bash until it has printed "ready".
func start(t *testing.T, grace time.Duration, line string) script {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	check(t, r.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd := exec.Command("bash", "-c", line)
	cmd.Dir, cmd.Stdout = t.TempDir(), w
	p, err := Start(cmd, grace)
	check(t, errors.Join(err, w.Close()))
	t.Cleanup(func() {
		p.Stop(0)
		p.Wait()
		_ = r.Close()
	})
	s := script{p, t, bufio.NewReader(r)}
	s.says("ready")
	return s
}

func (s script) says(want string) {
	s.t.Helper()
	if got, err := s.output.ReadString('\n'); got != want+"\n" {
		s.t.Fatalf("the command says %q (%v), want %q", got, err, want)
	}
}

// ends checks the exit, and the rest of the output in any order. That ends only when no descendant has it open.
func (s script) ends(want Exit, words ...string) {
	s.t.Helper()
	rest, err := io.ReadAll(s.output)
	check(s.t, err)
	if got := s.Wait(); got != want {
		s.t.Errorf("the exit is %+v, want %+v", got, want)
	}
	if got := slices.Sorted(strings.FieldsSeq(string(rest))); !slices.Equal(got, words) {
		s.t.Errorf("the command said %q, want %q", got, words)
	}
}

var killed = Exit{Status: 137, Signal: syscall.SIGKILL}

// idle prints "ready" and waits without a child, whose own end would race with the signal under test.
const idle = "mkfifo f; echo ready; while :; do read -rt 0.01 <>f; done"

func TestSignalReachesTheCommandAlone(t *testing.T) {
	s := start(t, never, `trap 'exit 7' USR1; (trap 'echo usr1' USR1; trap 'echo term; exit' TERM; `+idle+`) & wait`)
	s.Signal(syscall.SIGUSR1)
	s.ends(Exit{Status: 7}, "term")
}

func TestStopReachesADaemonAndASuspendedChild(t *testing.T) {
	s := start(t, never, `mkfifo up
		(setsid bash -c 'trap "echo daemon; exit" TERM; mkfifo d; echo >up; while :; do read -rt 0.01 <>d; done' &); read -r <up
		set -m; bash -c 'trap "echo suspended; exit" TERM; kill -STOP $$' & wait $!
		echo ready; exec sleep 100`)
	s.Stop(never)
	s.ends(Exit{Status: 143, Signal: syscall.SIGTERM}, "daemon", "suspended")
}

func TestALaterStopOnlyBringsTheKillForward(t *testing.T) {
	s := start(t, never, `trap 'echo term' TERM; trap 'echo winch' WINCH; `+idle)
	s.Stop(never)
	s.says("term")
	s.Stop(never / 2)
	s.Signal(syscall.SIGWINCH)
	s.says("winch")
	s.Stop(0)
	s.Stop(never)
	s.ends(killed)
}

func TestWhatForksWhileItIsKilledIsKilledToo(t *testing.T) {
	s := start(t, never, `trap '' TERM; echo ready; for i in {1..200}; do (setsid sleep 100 &); done; exec sleep 100`)
	s.Stop(20 * time.Millisecond)
	s.ends(killed)
}

func TestWaitOutlastsWhatTheCommandLeft(t *testing.T) {
	s := start(t, 50*time.Millisecond, `trap '' TERM; (env -i setsid sleep 100 &); echo ready; exit 3`)
	s.Wait()
	if left := children(os.Getpid()); len(left) > 0 {
		t.Errorf("the processes %v are left", left)
	}
	s.ends(Exit{Status: 3})
}

func TestAnEarlierChildIsLeftAlone(t *testing.T) {
	earlier := exec.Command("cat")
	input, err := earlier.StdinPipe()
	check(t, errors.Join(err, earlier.Start()))
	s := start(t, 0, `sleep 100 & echo ready`)
	s.ends(Exit{})
	check(t, errors.Join(input.Close(), earlier.Wait()))
}

func TestStartNamesAMissingProgram(t *testing.T) {
	if _, err := Start(exec.Command("./no-such-program"), never); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error is %v", err)
	}
}

func TestStopWithoutAGraceOnlyKills(t *testing.T) {
	s := start(t, never, `echo ready; exec sleep 100`)
	if !s.Stop(0) {
		t.Error("Stop says that the command had ended")
	}
	s.ends(killed)
	if s.Stop(0) {
		t.Error("Stop says that the command still ran")
	}
}

func TestMemoryCountsDescendantsAndSharedPagesOnce(t *testing.T) {
	// A grandchild fills 16 MiB, and shares them with seven forks.
	s := start(t, never, `( (printf -v big '%16777216s' ''; mkfifo f; for _ in {1..7}; do read -r <>f & done; echo ready; wait) & wait) & wait`)
	used := s.MemoryOver(1)
	if used < 16<<20 || used > 96<<20 {
		t.Errorf("it uses %d MiB", used>>20)
	}
	if over := s.MemoryOver(96 << 20); over != 0 {
		t.Errorf("it is over its limit with %d MiB", over>>20)
	}
}

func TestKillOrphansReachesOnlyTheMarkedAndTheirDescendants(t *testing.T) {
	mark := "MARK=" + rand.Text()
	// The marked ones alone hold the pipe, so cat ends when they have.
	s := start(t, never, `mkfifo up
		(`+mark+` setsid bash -c 'env -i bash -c "echo >up; exec sleep 100" & wait' &) | { read -r <up; echo ready; cat; }
		echo spared`)
	KillOrphans(mark, Session{})
	s.ends(Exit{}, "spared")
}

// startSession runs a line of bash as the leader of a session, and returns that once the line has printed something.
func startSession(t *testing.T, line string) (_ Session, input io.Writer, output *bufio.Reader) {
	r, w, err := os.Pipe()
	check(t, err)
	check(t, r.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd := exec.Command("bash", "-c", line)
	cmd.Stdout, cmd.SysProcAttr = w, &syscall.SysProcAttr{Setsid: true}
	input, err = cmd.StdinPipe()
	check(t, err)
	p, err := Start(cmd, never)
	check(t, errors.Join(err, w.Close()))
	t.Cleanup(func() {
		p.Stop(0)
		p.Wait()
		_ = r.Close()
	})
	output = bufio.NewReader(r)
	_, err = output.ReadString('\n')
	check(t, err)
	return p.Session(), input, output
}

func TestKillOrphansReachesASessionAndItsDescendants(t *testing.T) {
	session, _, output := startSession(t, `trap '' TERM; (sleep 100 &); (setsid bash -c 'echo ready; exec sleep 100'; :) & exec sleep 100`)
	KillOrphans("MARK=none", session)
	// This ends only when none of them has the pipe open.
	_, err := io.ReadAll(output)
	check(t, err)
}

func TestKillOrphansSparesALaterProcessWithTheLeadersID(t *testing.T) {
	now, input, output := startSession(t, `echo ready; exec cat`)
	KillOrphans("MARK=none", Session{now.Leader, now.Start - 1, now.Boot})
	KillOrphans("MARK=none", Session{now.Leader, now.Start, "an earlier boot"})
	_, err := io.WriteString(input, "alive\n")
	check(t, err)
	_, err = output.ReadString('\n')
	check(t, err)
}
