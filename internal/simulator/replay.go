package simulator

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/replay"
	"github.com/allot/allot/internal/simulator/report"
	"github.com/allot/allot/internal/simulator/trace"
)

type replayFlags struct {
	*inputs
	roles, out, trackJobs string
	ignoreTimeLimits      bool
}

func replayCommand(flags *flag.FlagSet) func(context.Context, *console) error {
	f := &replayFlags{inputs: declareInputs(flags)}
	flags.StringVar(&f.roles, "roles", "", "YAML or JSON with quotas, weights and rules")
	flags.StringVar(&f.out, "out", "", "folder for report.html and the other files")
	flags.StringVar(&f.trackJobs, "track_jobs", "", "jobs that get their own metrics in metrics.jsonl, split by commas")
	flags.BoolVar(&f.ignoreTimeLimits, "ignore_time_limits", false, "replay as if no task of the trace had a time limit")
	return f.run
}

func (f *replayFlags) run(ctx context.Context, c *console) error {
	in, notes, err := f.prepare()
	if err != nil {
		return err
	}
	c.say(notes...)
	in.Progress = c.progress("replaying")
	result, err := replay.Run(ctx, in)
	c.clear()
	if err != nil {
		return err
	}
	result.Policy = f.policyName(in.Roles)
	if result.Parked > 0 {
		notes = append(notes, fmt.Sprintf("masters left no room for their tasks, so %d of them were withdrawn until other jobs had ended", result.Parked))
		c.say(notes[len(notes)-1])
	}
	c.say(unplacedNotes(result.Unplaced)...)
	if f.out != "" {
		if err := (&report.Report{Input: in, Result: result, Notes: notes}).Write(f.out); err != nil {
			return err
		}
	}
	if c.json {
		return report.WriteJSON(c.stdout, result)
	}
	return c.table(replayTable(result, in.Trace.UsersApart, f.out)...)
}

// prepare reads the files. It also makes the output folder, so that a bad --out fails before a long replay and not after it.
func (f *replayFlags) prepare() (in replay.Input, notes []string, err error) {
	in, notes, err = f.read()
	if err != nil {
		return in, nil, err
	}
	if f.ignoreTimeLimits {
		in.Trace.DropTimeLimits()
	}
	if f.roles != "" {
		in.Roles, err = trace.ReadRoles(f.roles)
		if err != nil {
			return in, nil, err
		}
		notes = slices.Concat(notes, strayRoles(in), strayLimits(in))
	}
	for name := range strings.SplitSeq(f.trackJobs, ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			in.TrackJobs = append(in.TrackJobs, name)
		}
	}
	in.Sample = f.out != ""
	if in.Sample {
		err = os.MkdirAll(f.out, 0o777)
	}
	return in, notes, err
}

// policyName lists the file of roles, and the settings that are not at their defaults.
func (f *replayFlags) policyName(roles *trace.Roles) string {
	var parts []string
	if roles != nil {
		parts = append(parts, fmt.Sprintf("%s (%s)", filepath.Base(roles.File), roles.Checksum))
	}
	f.settings.VisitAll(func(setting *flag.Flag) {
		if value := setting.Value.String(); value != setting.DefValue {
			parts = append(parts, setting.Name+"="+value)
		}
	})
	if f.ignoreTimeLimits {
		parts = append(parts, "ignore_time_limits")
	}
	return cmp.Or(strings.Join(parts, ", "), "the defaults")
}

// strayRoles notes the roles that have a setting but no task, which is often a slip of the pen.
func strayRoles(in replay.Input) (notes []string) {
	check := func(role string, line int) {
		if !slices.ContainsFunc(in.Trace.Batches, func(b trace.Batch) bool { return resources.InSubtree(b.Role, role) }) {
			notes = append(notes, fmt.Sprintf("%s: line %d: no task has the role %q", in.Roles.File, line, role))
		}
	}
	if len(in.Roles.Quotas)+len(in.Roles.Weights)+len(in.Roles.Rules) == 0 {
		return []string{in.Roles.File + ": has no quotas, weights or rules"}
	}
	for i, quota := range in.Roles.Quotas {
		check(quota.Role, in.Roles.QuotaLines[i])
	}
	for i, weight := range in.Roles.Weights {
		check(weight.Role, in.Roles.WeightLines[i])
	}
	for i, rules := range in.Roles.Rules {
		check(rules.Role, in.Roles.RuleLines[i])
	}
	return notes
}

// strayLimits notes the limits on resources that no node has, which may be misspelt.
func strayLimits(in replay.Input) (notes []string) {
	known := map[string]bool{}
	for _, name := range in.Cluster.ResourceNames() {
		known[name] = true
	}
	for _, node := range in.Cluster.Nodes {
		if model := node.Attributes[resources.ModelAttribute]; model != "" {
			known[resources.NameOfModel(model)] = true
		}
	}
	check := func(limits *resources.Limits, line int) {
		for name := range cmp.Or(limits, &resources.Limits{}).All() {
			if !known[name] {
				notes = append(notes, fmt.Sprintf("%s: line %d: no node has %q, so its limit has no effect", in.Roles.File, line, name))
			}
		}
	}
	for i, quota := range in.Roles.Quotas {
		check(quota.Limits, in.Roles.QuotaLines[i])
	}
	for i, rules := range in.Roles.Rules {
		check(rules.LimitsPerUser, in.Roles.RuleLines[i])
	}
	return notes
}
