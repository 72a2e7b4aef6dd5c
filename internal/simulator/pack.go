package simulator

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/allot/allot/internal/simulator/replay"
	"github.com/allot/allot/internal/simulator/report"
)

func packCommand(flags *flag.FlagSet) func(context.Context, *console) error {
	files := declareInputs(flags)
	files.options.SizesOnly = true
	demand := flags.Float64("demand", 1.3, "how many times the cluster's GPUs the tasks ask for")
	seed := flags.Uint64("seed", 42, "seed of the random copies and their order")
	return func(ctx context.Context, c *console) error {
		switch {
		case files.nodes == "":
			return errors.New("--nodes is needed")
		case !(*demand > 0 && *demand <= 100):
			return errors.New("--demand must be above 0 and at most 100")
		}
		in, notes, err := files.read()
		if err != nil {
			return err
		}
		c.say(notes...)
		in.Progress = c.progress("packing")
		p, err := replay.Pack(ctx, in, *demand, *seed)
		c.clear()
		if err != nil {
			return err
		}
		if c.json {
			return report.WriteJSON(c.stdout, p)
		}
		return c.table(
			[]string{"Tasks", report.Count(p.Tasks)}, []string{"Placed", report.Count(p.Placed)},
			[]string{"GPUs allocated", fmt.Sprintf("%v of %v (%.2f%%)", p.Allocated, p.Total, p.Percent)},
		)
	}
}
