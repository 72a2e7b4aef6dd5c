package runner

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/supervise"
	"github.com/allot/allot/internal/terminal"
)

// KeeperCommand is the first argument with which the agent starts its own program as a keeper.
const KeeperCommand = "agent-keeper"

// A command's memory is measured soon after its start, and then less and less often.
const firstMeasure, measureEvery = 50 * time.Millisecond, time.Second

// order is what a keeper reads on its standard input.
type order struct {
	Launch  api.Launch `json:"launch"`
	Account account    `json:"account"`
	Task    string     `json:"task"`
	Mark    string     `json:"mark"`
}

// keeper is the process of one attempt. It stays root if the agent is, so that the command cannot end it.
type keeper struct {
	order
	record, alive *os.File
	// signals has those that would have ended it.
	signals chan os.Signal
}

// Keep is the main function of a keeper. It takes the arguments that follow [KeeperCommand], and returns the exit status.
// Without any it only shows that a keeper can be started.
func Keep(args []string) int {
	if len(args) == 0 {
		return 0
	}
	k := &keeper{record: os.NewFile(recordFD, "record"), alive: os.NewFile(aliveFD, "alive"), signals: make(chan os.Signal, 1)}
	// To catch them also keeps the command from inheriting an agent's "ignore".
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT)
	signal.Notify(k.signals, syscall.SIGTERM)
	// If the agent was killed before it had sent the whole order, the record stays empty and the next agent starts afresh.
	if len(args) != 1 || json.UnmarshalRead(os.Stdin, &k.order) != nil || hideOpenFiles() != nil {
		return 2
	}
	if err := k.promise(filepath.Dir(args[0])); err != nil {
		_ = k.record.Truncate(0)
		return 1
	}
	end := k.run()
	// The exit status is kept until the disk has room for it.
	for k.write(entry{AttemptReport: end}) != nil {
		time.Sleep(time.Second)
	}
	// A thread that is stuck on a mount can hold up the exit, which the agent need not wait for.
	_ = k.alive.Close()
	return 0
}

// hideOpenFiles keeps the command from inheriting the record, and whatever the agent itself was left by its parent.
func hideOpenFiles() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= recordFD {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// promise makes it durable that the command may have run, so that not even a power cut can have it run twice.
func (k *keeper) promise(folder string) error {
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(k.write(entry{AttemptReport: api.AttemptReport{State: api.TaskStarting}}), k.record.Sync(), dir.Sync(), dir.Close())
}

// write starts each line afresh, since the last may have been cut short.
func (k *keeper) write(e entry) error {
	line, err := json.Marshal(e)
	if err == nil {
		_, err = k.record.Write(append([]byte{'\n'}, line...))
	}
	return err
}

func (k *keeper) run() api.AttemptReport {
	stops := readStops()
	process, err := start(k.prepare, stops)
	if errors.Is(err, errStopped) {
		return api.AttemptReport{State: api.TaskKilled}
	} else if err != nil {
		return failed(err)
	}
	if k.write(entry{api.AttemptReport{State: api.TaskRunning}, k.Task, k.Mark, process.Session()}) == nil {
		_, _ = k.alive.Write([]byte{0})
	}
	end := k.watch(process, stops)
	exit := process.Wait()
	end.ExitCode = &exit.Status
	switch {
	case end.State != "":
	case exit.Status == 0:
		end.State = api.TaskFinished
	// A machine that shuts down sends SIGTERM to every process.
	case exit.Status == 128+int(syscall.SIGTERM) && len(k.signals) > 0:
		end.State, end.Message = api.TaskLost, "the machine was shutting down"
	default:
		end.State = api.TaskFailed
	}
	return end
}

// watch returns when nothing of the command is left. The report has a state only if the keeper stopped it.
func (k *keeper) watch(process *supervise.Process, stops <-chan time.Duration) (end api.AttemptReport) {
	limit, pause := k.Launch.MemoryBytes, firstMeasure
	var measure <-chan time.Time
	if limit > 0 {
		measure = time.After(pause)
	}
	stop := func(grace time.Duration, why api.AttemptReport) {
		if process.Stop(grace) && end.State == "" {
			end = why
		}
	}
	for {
		select {
		case <-process.Gone():
			return end
		case grace := <-stops:
			stop(grace, api.AttemptReport{State: api.TaskKilled})
		case <-measure:
			if used := process.MemoryOver(limit); used > 0 {
				// A grace would let it take the memory of the tasks beside it.
				stop(0, api.AttemptReport{State: api.TaskFailed, Reason: "memory_limit", Message: fmt.Sprintf(
					"it used %s of memory, and had asked for %s", terminal.Size(float64(used)/(1<<20)), terminal.Size(float64(limit)/(1<<20)))})
			}
			pause = min(2*pause, measureEvery)
			measure = time.After(pause)
		}
	}
}

func readStops() <-chan time.Duration {
	stops := make(chan time.Duration)
	go func() {
		for pipe := os.NewFile(stopsFD, "stops"); ; {
			var milliseconds int64
			if _, err := fmt.Fscanln(pipe, &milliseconds); err != nil {
				return
			}
			stops <- time.Duration(milliseconds) * time.Millisecond
		}
	}()
	return stops
}
