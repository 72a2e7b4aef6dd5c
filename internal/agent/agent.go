// Package agent stands for one machine before the server. It registers the machine, keeps its heartbeat and reports
// its faults, and has a [runner.Runner] run what is placed there if the server can be trusted with that.
//
// It only calls out. It never changes what operators have drained: its faults are a list of their own.
package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/agent/runner"
)

// DefaultHeartbeatTimeout is for an agent that has none, and is given none.
const DefaultHeartbeatTimeout = time.Minute

// Config says what to register, and where.
type Config struct {
	Client *client.Client
	// URL is the client's. If it has https, the client must verify the certificate.
	URL string
	// Runner is nil for register-host.sh, which claims no name and leaves a hostname, domain and timeout as they are.
	Runner *runner.Runner
	// Insecure takes commands without TLS or credentials.
	Insecure bool
	// Once registers the machine and returns.
	Once bool
	Log  zerolog.Logger

	// ID and Hostname are the machine's own. Unless Named says that they were chosen, a bound principal's id goes over ID.
	ID, Hostname string
	Named        bool
	// CPUs, Mem and Disk are measured if they are empty, the last at DiskPath, and GPUs if it is nil.
	CPUs, Mem, Disk api.Amount
	GPUs            *int
	DiskPath        string
	Attributes      map[string]string
	Domain          api.Domain
	// HeartbeatTimeout may be zero.
	HeartbeatTimeout time.Duration
}

type agent struct {
	Config
	gpus *gpus
	// withheld is why it takes no commands, or "".
	withheld string
	// registered is set from the first registration on.
	registered bool
	// interval is a quarter of the heartbeat timeout in force.
	interval time.Duration
	// sent is what the server was last told, and oversized is set while it refuses the size in that.
	sent      condition
	oversized bool
	// unsure is set after a report of faults that may or may not have arrived.
	unsure bool
}

// Run returns the error of ctx when that ends, and leaves the commands running. Any other error is one that waiting would not mend.
func Run(ctx context.Context, config Config) error {
	a := &agent{Config: config, gpus: newGPUs(config.GPUs, config.Log)}
	if err := a.measure(ctx); err != nil {
		return err
	}
	for {
		// This keeps a server that takes the registration and refuses the rest from being called without pause.
		soonest := time.Now().Add(retryInterval)
		err := a.insist(ctx, a.register)
		if _, taken := errors.AsType[nameTaken](err); taken {
			a.stopCommands(ctx)
		}
		if err != nil {
			return fmt.Errorf("cannot register %s at %s: %w", a.ID, a.URL, err)
		}
		if a.Once {
			return nil
		}
		err = a.serve(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		a.Log.Warn().Msgf("registering again: %v", err)
		if err := pause(ctx, time.Until(soonest)); err != nil {
			return err
		}
	}
}

// serve returns when the registration is in doubt.
func (a *agent) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		cancel(a.watch(ctx))
	}()
	if a.takesCommands() {
		cancel(a.Runner.Serve(ctx, a.Client, a.ID, a.interval))
	} else {
		cancel(a.keepHeartbeat(ctx))
	}
	<-watched
	return context.Cause(ctx)
}

func (a *agent) keepHeartbeat(ctx context.Context) error {
	beat := func(ctx context.Context) error {
		_, err := a.Client.AgentHeartbeat(ctx, a.ID)
		return err
	}
	for {
		var err error
		if a.Runner == nil {
			err = a.insist(ctx, beat)
		} else {
			// Another machine may take the name during an outage. A registration would tell, and a heartbeat would not.
			err = beat(ctx)
		}
		if err != nil {
			return err
		}
		if err := pause(ctx, a.interval); err != nil {
			return err
		}
	}
}

func (a *agent) stopCommands(ctx context.Context) {
	if a.Runner != nil {
		a.Runner.StopAll(ctx)
	}
}
