package agent

import (
	"context"
	"fmt"
	"strconv"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/machine"
)

// measure fills in the sizes that were not given.
func (a *agent) measure(ctx context.Context) error {
	if a.CPUs == "" {
		a.CPUs = api.Amount(strconv.FormatFloat(machine.CPUs(), 'f', -1, 64))
	}
	if a.Mem == "" {
		bytes, err := machine.Memory()
		if err != nil {
			return fmt.Errorf("cannot measure the memory (%w); see --mem", err)
		}
		a.Mem = mebibytes(bytes)
	}
	if a.Disk == "" {
		bytes, err := machine.Disk(a.DiskPath)
		if err != nil {
			return fmt.Errorf("cannot measure the disk at %s; see --disk-path and --disk (%w)", a.DiskPath, err)
		}
		a.Disk = mebibytes(bytes)
	}
	a.gpus.list(ctx)
	// A runner may have commands to look after, so it first hears what the server knows of its GPUs.
	if a.Runner == nil {
		return a.gpus.check(0)
	}
	return nil
}

func mebibytes(bytes uint64) api.Amount { return api.Amount(strconv.FormatUint(bytes>>20, 10)) }
