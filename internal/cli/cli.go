// Package cli is the allot command: the server, the simulator, and the commands for people.
//
// A command calls the server through package client, prints its answer on stdout and anything else on stderr,
// and returns an error that [Main] words and turns into the exit status.
package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	commands "github.com/allot/allot/internal/agent/runner"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/server"
	"github.com/allot/allot/internal/simulator"
	"github.com/allot/allot/internal/terminal"
)

// app is what the commands of one process share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// url is the server that was last connected to, for messages.
	url string
}

// The groups of the help.
const (
	groupWork    = "work"
	groupCluster = "cluster"
	groupSetup   = "setup"
)

// Main runs the command with the arguments that follow its name, and returns the exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == commands.KeeperCommand {
		return commands.Keep(args[1:])
	}
	// Settings have their own spellings, which cobra must not see.
	if len(args) == 0 || strings.HasPrefix(args[0], "-") && !slices.Contains([]string{"-h", "-help", "--help"}, args[0]) {
		return server.Main(args, stdout, stderr)
	}
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	if strings.HasPrefix(args[0], "-") {
		args = []string{"--help"}
		defer func() { _, _ = io.WriteString(stdout, "\nThe server's settings follow.\n"+config.Flags()) }()
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(context.Background())
	return a.report(cmd, err)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "allot",
		Long: `Allot shares machines fairly among teams.

Alone, or with settings as in "allot --port=5051", it serves. The other commands call
the server of "allot login", or the one in ALLOT_URL with the secret in ALLOT_TOKEN.`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, group := range []struct {
		id, title string
		commands  []*cobra.Command
	}{
		{groupWork, "Your work:", []*cobra.Command{
			a.submitCommand(), a.waitCommand(), a.logsCommand(),
			a.runCommand(), a.queueCommand(), a.historyCommand(), a.whyCommand(), a.cancelCommand(), a.editCommand(),
		}},
		{groupCluster, "The cluster:", []*cobra.Command{
			a.agentsCommand(), a.drainCommand(), a.undrainCommand(), a.sharesCommand(), a.roleCommand(), a.usageCommand(),
		}},
		{groupSetup, "Setting up:", []*cobra.Command{
			a.initCommand(), a.usersCommand(), a.loginCommand(), a.agentCommand(),
			a.handOver("server [--SETTING=VALUE ...]", "Serve a cluster", server.Main),
			a.handOver("simulate COMMAND", "Replay a workload under a policy, or load a server", simulator.Main),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.id, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.id
			markFailures(cmd)
			a.completeRoles(cmd)
			root.AddCommand(cmd)
		}
	}
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownTopics mends cobra's own commands, which answer a word that they do not know with help and success.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			// The arguments are checked only for a command that can run.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// handOver makes a command of a program that has its own flags, help and exit statuses.
func (a *app) handOver(use, short string, main func(args []string, stdout, stderr io.Writer) int) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return exitWith(main(args, a.stdout, a.stderr)) },
	}
	cmd.SetHelpFunc(func(*cobra.Command, []string) { main([]string{"--help"}, a.stdout, a.stderr) })
	return cmd
}

// say writes one line for the person on stderr. It may quote anyone's text.
func (a *app) say(line string) { _, _ = fmt.Fprintln(a.stderr, "allot:", terminal.Safe(line)) }

// print writes lines of the answer on stdout. They may quote anyone's text.
func (a *app) print(lines ...string) error { return printLines(a.stdout, lines...) }

func printLines(w io.Writer, lines ...string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(terminal.Safe(line) + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
