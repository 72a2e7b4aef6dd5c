package server

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, page))
	check(t, err)
	return string(text)
}

const (
	printedAddress = "localhost:5050"
	separator      = "--- end of example ---\n"
)

var (
	// example matches commands, and the output printed right below them.
	example = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")
	// projectCommand matches the commands that start a server or the tests, which this test stands in for.
	projectCommand = regexp.MustCompile(`(?m)^(go |scripts/)`)
)

// TestExamples runs the commands of each page in one shell, changing nothing but the server's address.
func TestExamples(t *testing.T) {
	t.Parallel()
	needPrograms(t, "bash", "curl", "jq")
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/frameworks.md", "docs/lab.md"} {
		t.Run(page, func(t *testing.T) {
			address := strings.TrimPrefix(startInProcess(t).url, "http://")
			var commands, printed []string
			for _, match := range example.FindAllStringSubmatch(readPage(t, page), -1) {
				if !projectCommand.MatchString(match[1]) {
					commands, printed = append(commands, strings.ReplaceAll(match[1], printedAddress, address)), append(printed, match[2])
				}
			}
			script := strings.Join(commands, "printf -- '"+separator+"'\n")
			if !strings.Contains(script, address) || strings.Contains(strings.ReplaceAll(script, address, ""), "5050") {
				t.Fatalf("the page must call the server, and only as %s", printedAddress)
			}
			cmd := command(t, "bash", "-euo", "pipefail", "-c", script)
			cmd.Dir = t.TempDir()
			result := finish(t, cmd)
			for i, output := range strings.Split(result.stdout, separator) {
				if output != printed[i] {
					t.Errorf("%s\ngives:\n%s\nbut the page shows:\n%s", commands[i], output, printed[i])
				}
			}
			equal(t, "exit code", result.code, 0)
			equal(t, "stderr", result.stderr, "")
		})
	}
}
