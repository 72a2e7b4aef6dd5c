package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/allot/allot/api"
)

// taskFlags say what a task asks for, wherever it is to run.
type taskFlags struct {
	role, name            word
	cpus, mem, disk, gpus word
	preemptible           bool
	priority              decimal
	limit                 span
	labels, constraints   keyValues
}

func (f *taskFlags) declare(flags *pflag.FlagSet) {
	f.cpus = "1"
	flags.Var(&f.gpus, "gpus", "`N` whole GPUs, or a fraction below 1 of one")
	flags.Var(&f.cpus, "cpus", "`N` cpus")
	flags.Var(&f.mem, "mem", "memory: a `SIZE` in MiB, or with a unit such as 16GB")
	flags.Var(&f.disk, "disk", "disk: a `SIZE` likewise")
	flags.Var(&f.limit, "time", "stop it after this long, such as 2h; it may then start sooner")
	flags.Var(&f.role, "role", "the `ROLE` whose share it counts toward, if you have several")
	flags.Var(&f.name, "name", "a name for lists, and for allot cancel --name")
	flags.BoolVar(&f.preemptible, "preemptible", false, "may borrow what other roles are guaranteed, and be evicted for them")
	flags.Var(&f.priority, "priority", "higher goes first among your own tasks in this role")
	flags.Var(&f.constraints, "constraint", "an attribute that the machine must have; repeat a key to allow several values")
	flags.Var(&f.labels, "label", "for lists and usage reports; may be repeated")
}

func (f *taskFlags) spec() api.TaskSpec {
	spec := api.TaskSpec{
		Name: string(f.name), Preemptible: f.preemptible, Priority: int(f.priority), TimeLimit: api.Seconds(f.limit.Seconds()),
		Resources: api.Resources{}, Labels: map[string]string{},
	}
	for name, amount := range map[string]word{"cpus": f.cpus, "mem": f.mem, "disk": f.disk, "gpus": f.gpus} {
		if amount != "" {
			spec.Resources[name] = api.Amount(amount)
		}
	}
	for key, values := range f.labels {
		spec.Labels[key] = values[len(values)-1]
	}
	for _, key := range slices.Sorted(maps.Keys(f.constraints)) {
		spec.Constraints = append(spec.Constraints, api.Constraint{Attribute: key, Op: "in", Values: f.constraints[key]})
	}
	return spec
}

type runFlags struct {
	taskFlags
	host           word
	timeout, lease wholeSeconds
	// script is the name under which with-resources.sh was called, and scriptUser the account that called it.
	script, scriptUser string
	// guardLine is set in the guard, to the file descriptor that leads to the typed process.
	guardLine int
}

func (f *runFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	// What follows the command's name is the command's, with or without "--".
	flags.SetInterspersed(false)
	f.taskFlags.declare(flags)

	// Without a name, the explanation asks for the machine to be registered.
	host, _ := os.Hostname()
	f.host, f.lease.Duration = word(host), time.Minute
	flags.Var(&f.timeout, "timeout", "give up after waiting this long")
	flags.Var(&f.lease, "lease", "the grant ends after this long without a sign of life")
	flags.Var(&f.host, "host", "this machine's registered hostname")

	flags.StringVar(&f.script, "as-script", "", "")
	flags.StringVar(&f.scriptUser, "script-user", "", "")
	flags.IntVar(&f.guardLine, "guard", 0, "")
	for _, name := range []string{"as-script", "script-user", "guard"} {
		flags.Lookup(name).Hidden = true
	}

	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
			return fmt.Errorf("%q is not an option", "--"+unknown.GetSpecifiedName())
		}
		return err
	})
	cmd.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if f.script == "" {
			cmd.Root().HelpFunc()(cmd, args)
			return
		}
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Usage: %s%s\n\n%s\n\n%s\nALLOT_URL is the server, and ALLOT_TOKEN its secret.\n",
			f.script, strings.TrimPrefix(cmd.Use, "run"), cmd.Long, flags.FlagUsages())
	})
}

// wholeSeconds is a flag's number of seconds, or a length of time with its unit.
type wholeSeconds struct{ time.Duration }

func (s *wholeSeconds) Type() string   { return "SECONDS" }
func (s *wholeSeconds) String() string { return strconv.Itoa(int(s.Seconds())) }

func (s *wholeSeconds) Set(text string) (err error) {
	if strings.Trim(text, "0123456789") == "" {
		text += "s"
	}
	if s.Duration, err = parseSpan(text); err != nil || s.Duration == 0 || s.Duration%time.Second != 0 {
		return errors.New("it takes a whole number of seconds above 0, or a length of time such as 10m")
	}
	return nil
}

// decimal is a flag's whole number. pflag's own would read 010 as 8.
type decimal int32

func (d *decimal) Type() string   { return "N" }
func (d *decimal) String() string { return strconv.Itoa(int(*d)) }

func (d *decimal) Set(text string) error {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return errors.New("it takes a whole number of up to nine digits")
	}
	*d = decimal(number)
	return nil
}

// keyValues is a flag that may be repeated, with all the values given for each key.
type keyValues map[string][]string

func (k *keyValues) Type() string   { return "KEY=VALUE" }
func (k *keyValues) String() string { return "" }

func (k *keyValues) Set(text string) error {
	key, value, ok := strings.Cut(strings.ToValidUTF8(text, "\uFFFD"), "=")
	if !ok || key == "" {
		return errors.New("it takes KEY=VALUE")
	}
	if *k == nil {
		*k = keyValues{}
	}
	(*k)[key] = append((*k)[key], value)
	return nil
}
