package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/allot/allot/api"
)

const longestBetweenLooks = 15 * time.Second

// condition is what can change about a machine while the agent runs.
type condition struct {
	gpus  int
	model string
	// faults is never nil, since only an empty list clears the server's.
	faults []api.Fault
}

// conditionWith adds the runner's fault to the state of the GPUs.
func (a *agent) conditionWith(ctx context.Context, gpus condition) condition {
	if !a.takesCommands() {
		return gpus
	}
	if reason := a.Runner.Fault(ctx); reason != "" {
		gpus.faults = append([]api.Fault{{Reason: shorten(reason)}}, gpus.faults...)
	}
	return gpus
}

// shorten keeps a reason within what the server takes.
func shorten(reason string) string { return fmt.Sprintf("%.400s", reason) }

// watch tells the server of each change, until it refuses one.
func (a *agent) watch(ctx context.Context) error {
	var looking sync.WaitGroup
	defer looking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	gpus, looks := a.gpus.state(), make(chan condition)
	// nvidia-smi may take long, and the runner's trouble must not wait for it.
	looking.Go(func() { a.keepLooking(ctx, looks) })
	var troubled <-chan struct{}
	if a.takesCommands() {
		troubled = a.Runner.Troubled()
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case gpus = <-looks:
		case <-troubled:
		}
		// After an outage, the next look finds the same change.
		if err := a.report(ctx, a.conditionWith(ctx, gpus)); err != nil && !a.mayPass(err) {
			return err
		}
	}
}

func (a *agent) keepLooking(ctx context.Context, looks chan<- condition) {
	for pause(ctx, min(a.interval, longestBetweenLooks)) == nil {
		a.gpus.list(ctx)
		a.gpus.findStrangers(ctx, a.record)
		select {
		case looks <- a.gpus.state():
		case <-ctx.Done():
		}
	}
}

func (a *agent) report(ctx context.Context, now condition) error {
	if a.oversized || now.gpus != a.sent.gpus || now.model != a.sent.model {
		record, err := a.record(ctx)
		if err == nil {
			_, err = a.update(ctx, a.claim(), record, now)
		}
		return err
	}
	if !a.unsure && slices.Equal(describe(now.faults), describe(a.sent.faults)) {
		return nil
	}
	patch := a.claim()
	patch.Faults = now.faults
	_, err := a.Client.UpdateAgent(ctx, a.ID, patch)
	if a.unsure = err != nil; err == nil {
		a.noteSent(now)
	}
	return err
}

// noteSent logs the faults that have come and gone.
func (a *agent) noteSent(now condition) {
	before, after := describe(a.sent.faults), describe(now.faults)
	for _, fault := range before {
		if !slices.Contains(after, fault) {
			a.Log.Info().Msg("no longer so: " + fault)
		}
	}
	for _, fault := range after {
		if !slices.Contains(before, fault) {
			a.Log.Warn().Msg(fault)
		}
	}
	a.sent = now
}

func describe(faults []api.Fault) []string {
	lines := make([]string, len(faults))
	for i, fault := range faults {
		lines[i] = "the machine is out of service: " + fault.Reason
		if fault.GPU != nil {
			lines[i] = fmt.Sprintf("GPU %d is disabled: %s", *fault.GPU, fault.Reason)
		}
	}
	return lines
}
