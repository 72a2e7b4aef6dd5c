package runner

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
)

// files is the path of an attempt's record, beside which are two named pipes. A keeper outlives upgrades of the agent,
// so their forms must stay:
//
//   - The record has a line of JSON for each state. While it is empty, the command has not started.
//   - Only the keeper has KEY.alive open for writing, so it reads as ended once the keeper has gone. A byte says that the record has grown.
//   - Each line of KEY.stop is a grace in milliseconds.
type files string

func (f files) alive() string { return string(f) + ".alive" }
func (f files) stops() string { return string(f) + ".stop" }

// The keeper is given the three in this order. The agent opens them, so there is no moment at which a keeper is on its way unseen.
const (
	recordFD = 3 + iota
	aliveFD
	stopsFD
)

func (f files) create() (handles []*os.File, err error) {
	record, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	handles = append(handles, record)
	for _, path := range []string{f.alive(), f.stops()} {
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return handles, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
		}
		pipe, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return handles, err
		}
		handles = append(handles, pipe)
	}
	return handles, nil
}

func (f files) remove() {
	// The record goes last, since the others are found by it.
	for _, path := range []string{f.alive(), f.stops(), string(f)} {
		_ = os.Remove(path)
	}
}

// listen sends a beat whenever the record has grown, and closes the channel when the keeper has gone.
func (f files) listen(beats chan<- struct{}) {
	defer close(beats)
	pipe := insist(func() (*os.File, error) { return os.OpenFile(f.alive(), os.O_RDONLY|syscall.O_NONBLOCK, 0) })
	defer func() { _ = pipe.Close() }()
	for buffer := make([]byte, 8); ; beats <- struct{}{} {
		if _, err := pipe.Read(buffer); err != nil {
			return
		}
	}
}

// lastReport returns the last whole line of the record.
func (f files) lastReport() (last api.AttemptReport) {
	for line := range bytes.Lines(insist(func() ([]byte, error) { return os.ReadFile(string(f)) })) {
		// A line that was cut short still shows that the keeper had got as far as starting.
		var report api.AttemptReport
		if json.Unmarshal(line, &report) == nil {
			last = report
		} else if last.State == "" {
			last.State = api.TaskStarting
		}
	}
	return last
}

// insist repeats a read until it succeeds or the file is known not to exist. To take a failure, such as a lack of
// file descriptors, for an empty record would run a command twice.
func insist[T *os.File | []byte](read func() (T, error)) T {
	for {
		if result, err := read(); err == nil || errors.Is(err, fs.ErrNotExist) {
			return result
		}
		time.Sleep(time.Second)
	}
}

func (f files) sendStop(grace time.Duration) {
	// Open for reading too, it does not fail or block if the keeper has gone.
	pipe := insist(func() (*os.File, error) { return os.OpenFile(f.stops(), os.O_RDWR, 0) })
	_, _ = fmt.Fprintln(pipe, max(grace, 0).Milliseconds())
	_ = pipe.Close()
}
