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
	"github.com/allot/allot/internal/supervise"
)

// files is the path of an attempt's record, beside which are two named pipes. A keeper outlives upgrades of the agent,
// so their forms must stay:
//
//   - The record has a line of JSON for each state. While it is there and empty, the command has not started.
//   - Only the keeper has KEY.alive open for writing, so it reads as ended once the keeper has gone. A byte says that the record has grown.
//   - Each line of KEY.stop is a grace in milliseconds.
type files string

// entry is one line of a record.
type entry struct {
	api.AttemptReport `json:",inline"`
	// While the command runs, these are its task's id, and the two ways to find its processes without the keeper.
	Task    string            `json:"task,omitzero"`
	Mark    string            `json:"mark,omitzero"`
	Session supervise.Session `json:"session,omitzero"`
}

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
	pipe, exists := insist(func() (*os.File, error) { return os.OpenFile(f.alive(), os.O_RDONLY|syscall.O_NONBLOCK, 0) })
	if !exists {
		return
	}
	defer func() { _ = pipe.Close() }()
	for buffer := make([]byte, 8); ; beats <- struct{}{} {
		if _, err := pipe.Read(buffer); err != nil {
			return
		}
	}
}

// lastEntry returns the last whole line of the record.
func (f files) lastEntry() (last entry, exists bool) {
	text, exists := insist(func() ([]byte, error) { return os.ReadFile(string(f)) })
	for line := range bytes.Lines(text) {
		// A line that was cut short still shows that the keeper had got as far as starting.
		var next entry
		if json.Unmarshal(line, &next) == nil {
			last = next
		} else if last.State == "" {
			last.State = api.TaskStarting
		}
	}
	return last, exists
}

// insist repeats a read until it succeeds or the file is known not to exist. To take a failure, such as a lack of
// file descriptors, for an empty record would run a command twice.
func insist[T *os.File | []byte](read func() (T, error)) (result T, exists bool) {
	for {
		if result, err := read(); err == nil || errors.Is(err, fs.ErrNotExist) {
			return result, err == nil
		}
		time.Sleep(time.Second)
	}
}

// sendStop reports whether the pipe was there.
func (f files) sendStop(grace time.Duration) bool {
	// Open for reading too, it does not fail or block if the keeper has gone.
	pipe, exists := insist(func() (*os.File, error) { return os.OpenFile(f.stops(), os.O_RDWR, 0) })
	if exists {
		_, _ = fmt.Fprintln(pipe, max(grace, 0).Milliseconds())
		_ = pipe.Close()
	}
	return exists
}
