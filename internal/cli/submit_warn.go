package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

const (
	// scriptHead is how much of a program is searched for lines that were meant for sbatch.
	scriptHead = 4096
	// glance is the longest that a submission is held up for a warning.
	glance = time.Second
)

// warnOfMistakes says what would otherwise show only after the wait, or never. It refuses nothing, since the
// machine that runs the command may have other files than this one.
func (s *submitter) warnOfMistakes(program string) {
	for _, doubt := range []string{doubtAboutProgram(program), s.doubtAboutOutput()} {
		if doubt != "" {
			s.say("warning: " + doubt)
		}
	}
}

func doubtAboutProgram(program string) string {
	path, err := exec.LookPath(program)
	if err == nil {
		if hasSbatchLines(path) {
			return "the #SBATCH lines of " + program + " have no effect; give flags such as --gpus and --time before it"
		}
		return ""
	}
	info, err := os.Stat(program)
	switch isFile := err == nil && info.Mode().IsRegular(); {
	case isFile && info.Mode()&0o111 == 0:
		return program + " is not executable; use chmod +x, or name its interpreter before it"
	case isFile && !strings.Contains(program, "/"):
		return program + " is looked for in PATH; for the one in this folder, write ./" + program
	case err != nil && strings.ContainsAny(program, " =|;"):
		return fmt.Sprintf("%q is taken as the name of a program; for a line of shell, write sh -c '...'", program)
	}
	return ""
}

func hasSbatchLines(path string) bool {
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, scriptHead))
	return bytes.Contains(head, []byte("\n#SBATCH"))
}

func (f *submitFlags) doubtAboutOutput() string {
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(string(f.output), mark) })
	}
	switch {
	case has("%j", "%J", "%a", "%A", "%x"):
		return "--output replaces only {id} and {index}, so its % stays in the file's name"
	case f.count > 1 && f.output != "" && f.output != os.DevNull && !has("{id}", "{index}"):
		return "all copies will write to one log, since --output has neither {index} nor {id}"
	}
	return ""
}

// warnIfStuck tells of a wait that no other task's end will mend, as after a typo in --host. The task stays, since
// the machine that it needs may be about to join.
func (s *submitter) warnIfStuck(ctx context.Context, c *client.Client, t target) {
	ctx, cancel := context.WithTimeout(ctx, glance)
	defer cancel()
	why, err := explain(ctx, c, &t.tasks[0])
	lasting := []string{"too_large", "not_registered", "constraint", "no_runner", "no_agents"}
	// A constraint that rules out some machines is listed beside what keeps the others busy.
	if err != nil || len(why.Reasons) == 0 || slices.ContainsFunc(why.Reasons, func(r api.Reason) bool { return !slices.Contains(lasting, r.Code) }) {
		return
	}
	s.say(fmt.Sprintf("warning: %s cannot start on the machines as they are (%s): %s", t.id, why.Reasons[0].Code, plainly(why.Reasons[0].Detail)))
	s.say("it waits all the same; allot cancel " + t.id + " withdraws it")
}
