package machine

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// ErrNoSMI says that nvidia-smi is not on the PATH.
var ErrNoSMI = errors.New("nvidia-smi is not installed")

// failure says how nvidia-smi failed, as a sentence that follows the news that it did.
type failure string

func (f failure) Error() string { return string(f) }

// SMI asks nvidia-smi. It is not safe for concurrent use.
type SMI struct {
	// Patience is how long an answer may take.
	Patience time.Duration

	// abandoned is closed once the last call that was given up has ended.
	abandoned chan struct{}
}

// answer is what nvidia-smi wrote, and whether its exit status was other than 0.
type answer struct {
	// lines has those of stdout and stderr, since versions differ in where they complain.
	lines  []string
	failed bool
}

// GPUs lists the devices. A driver that does not work is an error, and never an empty list.
func (s *SMI) GPUs(ctx context.Context) (Listing, error) {
	a, err := s.ask(ctx, "--query-gpu=index,uuid,name")
	if err != nil {
		return Listing{}, err
	}
	return a.listing()
}

// Processes returns the pids of the compute processes, by the UUID of their GPU.
func (s *SMI) Processes(ctx context.Context) (map[string][]string, error) {
	a, err := s.ask(ctx, "--query-compute-apps=gpu_uuid,pid")
	if err != nil {
		return nil, err
	}
	return a.processes()
}

func (s *SMI) ask(ctx context.Context, query string) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Patience)
	defer cancel()
	silent := failure("It gave no answer in " + s.Patience.String())
	// A process that is stuck in the driver cannot be killed, and more of them would only pile up.
	if s.abandoned != nil {
		select {
		case <-s.abandoned:
		case <-ctx.Done():
			return answer{}, silent
		}
	}

	var stdout, stderr strings.Builder
	cmd := exec.Command("nvidia-smi", query, "--format=csv,noheader")
	// The group takes in what a wrapper starts.
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &stdout, &stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return answer{}, ErrNoSMI
	} else if err != nil {
		return answer{}, err
	}
	ended := make(chan struct{})
	go func() {
		// The status is read from ProcessState.
		_ = cmd.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		s.abandoned = ended
		return answer{}, silent
	}
	if !cmd.ProcessState.Exited() {
		return answer{}, failure("It ended with " + cmd.ProcessState.String())
	}
	return newAnswer(stdout.String()+"\n"+stderr.String(), !cmd.ProcessState.Success()), nil
}

func newAnswer(output string, failed bool) answer {
	a := answer{failed: failed}
	for line := range strings.Lines(strings.ToValidUTF8(output, "?")) {
		if line = strings.TrimSpace(line); line != "" {
			a.lines = append(a.lines, line)
		}
	}
	return a
}

// complaint returns the answer as an error.
func (a answer) complaint() error {
	if len(a.lines) == 0 {
		return failure("It said nothing")
	}
	return failure(fmt.Sprintf("It said: %.300s", strings.Join(a.lines, " ")))
}
