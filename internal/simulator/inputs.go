package simulator

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/simulator/replay"
	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// inputs are the flags that replay and pack share.
type inputs struct {
	trace, nodes string
	options      trace.Options
	policy       func() (allocation.Options, store.Options)
	// settings has the flags of the policy alone.
	settings *flag.FlagSet
}

func declareInputs(flags *flag.FlagSet) *inputs {
	in := &inputs{settings: flag.NewFlagSet("", flag.ContinueOnError), options: trace.Options{Columns: trace.Columns{}}}
	in.policy = config.PolicyFlags(in.settings)
	in.settings.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })
	flags.StringVar(&in.trace, "trace", "", "the tasks: a plain CSV, sacct -P output, an SWF log, Alibaba's pod CSV, or SLS or Rumen JSON; .gz too")
	flags.StringVar(&in.nodes, "nodes", "", "the machines: SLS JSON, Alibaba's node CSV, a plain CSV or the JSON of GET /v1/agents")
	flags.Func("column", "NAME=HEADER, for a column that the trace calls something else; may be repeated", in.options.Columns.Set)
	flags.Func("role_column", "short for --column role=HEADER", func(header string) error {
		if header == "" {
			return nil
		}
		return in.options.Columns.Set("role=" + header)
	})
	flags.Func("date_order", "dmy, mdy or ymd, for dates such as 01/02/30", oneOf(&in.options.DateOrder, "dmy", "mdy", "ymd"))
	flags.Func("decimal", "point or comma, for numbers such as 1,024", oneOf(&in.options.Decimal, "point", "comma"))
	return in
}

func oneOf(field *string, choices ...string) func(string) error {
	return func(text string) error {
		*field = strings.ToLower(text)
		if !slices.Contains(choices, *field) {
			return fmt.Errorf("must be %s", strings.Join(choices, " or "))
		}
		return nil
	}
}

func (in *inputs) read() (input replay.Input, notes []string, err error) {
	if in.trace == "" {
		return input, nil, errors.New("--trace is needed")
	}
	input.Policy, input.Books = in.policy()
	if in.nodes != "" {
		input.Cluster, err = trace.ReadCluster(in.nodes, in.options)
		if err != nil {
			return input, nil, err
		}
		in.options.Resources = input.Cluster.ResourceNames()
		in.options.Attributes = input.Cluster.AttributeNames()
	}
	input.Trace, err = trace.Read(in.trace, in.options)
	if err == nil && in.nodes == "" {
		input.Cluster, err = input.Trace.Cluster()
	}
	if err != nil {
		return input, nil, err
	}
	return input, slices.Concat(input.Trace.Notes, input.Cluster.Notes), nil
}
