package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Fault returns why the machine cannot start commands, or "". It tries only what no task's fields or account can spoil.
func (r *Runner) Fault(ctx context.Context) string {
	if fault := r.folderFault(); fault != "" || !r.suspect.Load() {
		return fault
	}
	err := r.accounts.probe(ctx)
	if err == nil {
		err = probeKeeper(ctx)
	}
	r.suspect.Store(err != nil)
	if err != nil {
		return err.Error()
	}
	return ""
}

// Troubled is signalled when a command could not start because of a [Runner.Fault].
func (r *Runner) Troubled() <-chan struct{} { return r.troubled }

func (r *Runner) folderFault() string {
	probe, err := os.CreateTemp(r.recordsDir(), "probe-*")
	if err == nil {
		_, err = probe.Write(make([]byte, 4096))
		err = errors.Join(os.Remove(probe.Name()), err, probe.Close())
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Sprintf("the agent cannot write to %s: %v", r.config.WorkDir, failed.Err)
	}
	return ""
}

func probeKeeper(ctx context.Context) error {
	if err := keeperCommand(ctx).Run(); err != nil {
		return fmt.Errorf("the agent cannot start a keeper: %w", causeOf(err))
	}
	return nil
}
