package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/allot/allot/internal/resources"
)

const (
	maxCommandBytes = 256 << 10
	// maxCommandGang bounds a gang with commands, since each member is told the hosts of all.
	maxCommandGang = 1024
)

// Command is the work of a task, which an agent runs. It may hold secrets, so no error quotes it.
type Command struct {
	Argv   []string          `json:"argv"`
	Cwd    string            `json:"cwd,omitzero"`
	Env    map[string]string `json:"env,omitempty"`
	Output string            `json:"output,omitzero"`

	size int
}

// Submitter is who has submitted a command. It is part of a task's shape, since it decides which agents can run it.
type Submitter struct {
	// Principal is empty if the server had no credentials.
	Principal string `json:"principal,omitzero"`
	User      string `json:"user,omitzero"`
}

// AppendKey appends bytes that are equal for equal submitters and for no others. The submitter may be nil.
func (who *Submitter) AppendKey(key []byte) []byte {
	if who == nil {
		return append(key, 0)
	}
	return resources.AppendText(resources.AppendText(append(key, 1), who.Principal), who.User)
}

// Exit is what an agent has said of a command's end.
type Exit struct {
	// Code is nil if the command never started, or its outcome is not known.
	Code    *int   `json:"code,omitzero"`
	Message string `json:"message,omitzero"`
}

// bytes returns a measure of the command's size. It is worked out once, since each of many copies is counted.
func (c *Command) bytes() int {
	if c.size == 0 {
		c.size = listBytes(c.Argv) + len(c.Cwd) + len(c.Output) + pairBytes(c.Env)
	}
	return c.size
}

func (c *Command) equal(o *Command) bool {
	return c == o || c != nil && o != nil && slices.Equal(c.Argv, o.Argv) && c.Cwd == o.Cwd && c.Output == o.Output && maps.Equal(c.Env, o.Env)
}

func (c *Command) check() error {
	switch size := c.bytes(); {
	case len(c.Argv) == 0 || c.Argv[0] == "":
		return invalid("command.argv", `must start with a program, as in ["python", "train.py"]`)
	case size > maxCommandBytes:
		return invalid("command", fmt.Sprintf("has %d bytes with its environment, and the limit is %d", size, maxCommandBytes))
	case c.Cwd != "" && !path.IsAbs(c.Cwd):
		return invalid("command.cwd", "must be an absolute path")
	}
	for name, value := range c.Env {
		if name == "" || strings.Contains(name, "=") {
			return invalid("command.env", `has a name that is empty or has "="`)
		}
		if err := checkNoNUL(name, value); err != nil {
			return inField("command.env", err)
		}
	}
	return cmp.Or(inField("command.argv", checkNoNUL(c.Argv...)), inField("command.cwd", checkNoNUL(c.Cwd)), inField("command.output", checkNoNUL(c.Output)))
}

func checkNoNUL(texts ...string) error {
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "\x00") }) {
		return errors.New("has a NUL character, which no program can be given")
	}
	return nil
}

// checkCommand checks a spec's command, and that its shape says so.
func (spec *TaskSpec) checkCommand() error {
	switch {
	case (spec.Command == nil) != (spec.Shape.Submitter == nil):
		return invalid("command", "goes together with a submitter in the shape")
	case spec.Command == nil:
		return nil
	}
	return spec.Command.check()
}

// commandRecord stores a command once for all the copies of a task, and for all the changes to each.
type commandRecord struct {
	// Seq is that of the first task that had it.
	Seq     uint64   `json:"seq"`
	Command *Command `json:"command"`
}

// storeCommand gives a new task the record of its command, which it may share with the task before it.
func (s *State) storeCommand(t, before *Task) {
	switch {
	case t.Command == nil:
	case before != nil && before.Command == t.Command:
		t.CommandSeq = before.CommandSeq
	default:
		t.CommandSeq = t.Seq
		s.save(&commandRecord{t.Seq, t.Command})
	}
}

// countCommand counts the tasks in the books that have a command, and erases it with the last.
func (s *State) countCommand(t *Task, sign sign) {
	if t.Command == nil {
		return
	}
	s.commands[t.CommandSeq] += int(sign)
	if s.commands[t.CommandSeq] == 0 {
		delete(s.commands, t.CommandSeq)
		s.erase(&commandRecord{Seq: t.CommandSeq})
	}
}

// attachCommands gives loaded tasks their commands.
func attachCommands(tasks []*Task, records []*commandRecord) error {
	bySeq := make(map[uint64]*Command, len(records))
	for _, r := range records {
		bySeq[r.Seq] = r.Command
	}
	for _, t := range tasks {
		t.Command = bySeq[t.CommandSeq]
		if t.Shape != nil && (t.Command == nil) != (t.Shape.Submitter == nil) {
			return damaged(t, errors.New("its command is missing"))
		}
	}
	return nil
}
