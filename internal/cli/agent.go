package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/agent"
	agentrunner "github.com/allot/allot/internal/agent/runner"
	"github.com/allot/allot/internal/login"
	"github.com/allot/allot/internal/terminal"
)

func (a *app) agentCommand() *cobra.Command {
	f := &agentFlags{}
	cmd := &cobra.Command{
		Use: "agent [URL]", Short: "Share this machine, and run the commands that are placed on it", Args: takes(0, 1),
		Long: `Registers this machine, keeps its heartbeat, watches its GPUs, and runs the commands that are placed on it.
Those run on while it is stopped or upgraded.

With a URL it first joins that server: it takes the secret as allot login does, and stores the login in its
work folder. Later starts use that, or else your own login. ALLOT_URL and ALLOT_TOKEN go over both.`,
		Example:           "  allot agent https://head:5050 --ca cert.pem\n  allot agent --gpus 4 --attribute rack=r1",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.script != "" {
				return a.registerHost(cmd, f)
			}
			return a.beAgent(cmd.Context(), f, args)
		},
	}
	f.declare(cmd)
	return cmd
}

func (a *app) beAgent(ctx context.Context, f *agentFlags, args []string) error {
	config, err := f.config()
	if err != nil {
		return err
	}
	if len(args) == 0 && (f.ca != "" || f.fingerprint != "" || f.noStart) {
		return wrongUse("--ca, --fingerprint and --no-start go with the URL of a server to join")
	}
	folder, err := agentFolder(string(f.workDir))
	if err != nil {
		return err
	}
	if f.noStart {
		if err := agentrunner.MakePrivateFolder(folder); err != nil {
			return err
		}
		_, err := a.agentLogin(ctx, f, folder, args)
		return err
	}

	// The folder is locked before a login goes into it, since it may be that of another agent.
	config.Log = a.agentLog("")
	if config.Runner, err = agentrunner.Open(agentrunner.Config{WorkDir: folder, RunAs: string(f.runAs), Insecure: f.insecure, Log: config.Log}); err != nil {
		return err
	}
	defer config.Runner.Close()
	l, err := a.agentLogin(ctx, f, folder, args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// An agent that was started over ssh outlives the reader of its log. Commands would inherit an ignored signal, so it is caught.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	switch err := a.runAgent(ctx, l, config); {
	case ctx.Err() != nil:
		config.Log.Info().Msg("stopped; any commands run on")
		return nil
	case client.Code(err) == api.CodeUnauthenticated:
		return fmt.Errorf("%s needs a secret that it knows; run allot users add --agent HOST there, and then here the line that it prints", l.URL)
	default:
		return err
	}
}

// registerHost is register-host.sh, which has checked its options. All its failures have the status 1, and signals end it.
func (a *app) registerHost(cmd *cobra.Command, f *agentFlags) error {
	log := a.agentLog(f.script)
	config, wrong := f.config()
	config.Log, config.Once = log, !f.heartbeat && f.timeout.Duration == 0
	l, err := login.CurrentAt("")
	if err = errors.Join(wrong, err); err == nil {
		err = a.runAgent(cmd.Context(), l, config)
	}
	switch {
	case err == nil:
		return nil
	case client.Code(err) == api.CodeUnauthenticated:
		log.Error().Msg(err.Error() + " (The secret goes in ALLOT_TOKEN.)")
	default:
		log.Error().Msg(a.words(cmd, err))
	}
	return exitWith(statusFailed)
}

func (a *app) runAgent(ctx context.Context, l login.Login, config agent.Config) (err error) {
	// An agent keeps little, so collecting often is cheap, and leaves the memory to the commands.
	defaultGOGC(25)
	config.URL = l.URL
	if config.Client, err = a.connectTo(l, patience); err != nil {
		return err
	}
	defer config.Client.Close()
	return agent.Run(ctx, config)
}

// agentLog writes lines for people. Those of a script have its name in place of the time and the level.
func (a *app) agentLog(script string) zerolog.Logger {
	lines := zerolog.ConsoleWriter{Out: a.stderr, NoColor: true, TimeFormat: time.DateTime}
	if script != "" {
		lines.PartsOrder, script = []string{zerolog.MessageFieldName}, script+": "
	}
	lines.FormatMessage = func(message any) string { return terminal.Safe(script + fmt.Sprint(message)) }
	return zerolog.New(zerolog.SyncWriter(lines)).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}
