package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/allot/allot/internal/testrig/testport"
)

const (
	repository = "../.."
	separator  = "--- end of example ---\n"
	// serve puts a server in the background, where the page has a second terminal.
	serve = `trap 'kill $$(jobs -p); wait' EXIT; $0 2>"$$HOME/log" & ready $$ALLOT_PORT`
	// join does the same for an agent, which stays in the test's account and folder.
	join = `secret=$$($1); $2 --work-dir agent --run-as "$$(whoami)" <<<"$$secret" 2>agent.log &`
)

var (
	// example matches commands, and the output printed right below them.
	example = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")
	// projectCommand matches the commands that build or test, which this test stands in for.
	projectCommand = regexp.MustCompile(`(?m)^(go |scripts/)`)
	serverCommand  = regexp.MustCompile(`(?m)^allot server.*`)
	agentCommand   = regexp.MustCompile(`(?m)^(.*) \| sudo (allot agent.*)`)
	// passing matches how long a task has run or waited, with its padding.
	passing = regexp.MustCompile(` +(\d+m)?\d+s `)
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestExamples runs the commands of each page in one shell, changing nothing but the server's port and the agent's rights.
func TestExamples(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
			t.Skip(err)
		}
	}
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/frameworks.md", "docs/lab.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			var commands, printed []string
			for _, match := range example.FindAllStringSubmatch(readFile(t, filepath.Join(repository, page)), -1) {
				if !projectCommand.MatchString(match[1]) {
					commands, printed = append(commands, match[1]), append(printed, match[2])
				}
			}
			stdout, stderr := runShell(t, strings.Join(commands, "printf -- '"+separator+"'\n"))
			// The README leaves out what setting up prints.
			strict := page != "README.md"
			for i, output := range strings.Split(stdout, separator) {
				if passing.ReplaceAllString(output, " ") != passing.ReplaceAllString(printed[i], " ") && (strict || printed[i] != "") {
					t.Errorf("%s\ngives:\n%s\nbut the page shows:\n%s", commands[i], output, printed[i])
				}
			}
			if strict && stderr != "" {
				t.Errorf("stderr has:\n%s", stderr)
			}
		})
	}
}

func runShell(t *testing.T, script string) (stdout, stderr string) {
	t.Helper()
	home, port := t.TempDir(), testport.Reserve(t)
	if !serverCommand.MatchString(script) {
		script = "export ALLOT_URL=http://localhost:5050\nallot server\n" + script
	}
	if strings.Contains(strings.ReplaceAll(script, "localhost:5050", ""), "5050") {
		t.Fatal("the page must call the server only as localhost:5050")
	}
	script = serverCommand.ReplaceAllString(strings.ReplaceAll(script, "localhost:5050", "localhost:"+port), serve)
	script = agentCommand.ReplaceAllString(script, join)
	ctx, cancel := context.WithTimeout(t.Context(), stuck)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Env = append(isolated(home, port), "PATH="+os.Getenv("PATH"), "TMPDIR="+home)
	cmd.Dir, cmd.SysProcAttr = home, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v:\n%s%s", err, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// TestQuotedCommandsExist covers the commands that are not run: those in the text of any page, and in the help.
func TestQuotedCommandsExist(t *testing.T) {
	t.Parallel()
	root := new(app).root()
	pages, _ := filepath.Glob(filepath.Join(repository, "docs/*.md"))
	text := examplesOf(root)
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		text += readFile(t, page)
	}
	lines := regexp.MustCompile("(?m)(?:^ *|`)allot ([a-z][^`|\n]*)").FindAllStringSubmatch(text, -1)
	if len(lines) < 100 {
		t.Fatalf("only %d commands were found", len(lines))
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, line := range lines {
		own, _, _ := strings.Cut(line[1], " -- ")
		cmd, rest, err := root.Find(strings.Fields(own))
		if err != nil {
			t.Errorf("%s: %v", line[0], err)
			continue
		}
		cmd.InitDefaultHelpFlag()
		for _, arg := range rest {
			if name, isFlag := strings.CutPrefix(arg, "--"); isFlag && name != "" && !cmd.DisableFlagParsing && cmd.Flag(name) == nil {
				t.Errorf("%s: there is no flag %s", line[0], arg)
			}
		}
	}
}

func examplesOf(cmd *cobra.Command) string {
	text := cmd.Example + "\n"
	for _, below := range cmd.Commands() {
		text += examplesOf(below)
	}
	return text
}
