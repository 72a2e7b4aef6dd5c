package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/allot/allot/api"
)

type submitFlags struct {
	taskFlags
	host, output   word
	count, requeue decimal
	gang, follow   bool
	same, after    wordList
	env            []string
	timeout, lease wholeSeconds
}

func (f *submitFlags) declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	// What follows the command's name is the command's, with or without "--".
	flags.SetInterspersed(false)
	f.taskFlags.declare(flags)
	flags.Var(&f.host, "host", "only on the machine with this hostname")
	flags.Var(&f.count, "count", "this many copies, each with its number in ALLOT_INDEX")
	flags.BoolVar(&f.gang, "gang", false, "the copies start together, and all are stopped if one fails")
	flags.Var(&f.same, "same", "an `ATTRIBUTE` in which the machines of a gang must agree; may be repeated")
	flags.Var(&f.after, "after", "wait until your tasks with these `IDS` have finished; repeat it, or use commas")
	flags.Var(&f.requeue, "requeue", "queue it again up to this often, after an eviction or a lost machine")
	flags.Var(&f.output, "output", "the log's `FILE`, in which {id} and {index} are replaced (default allot-{id}.log)")
	flags.StringArrayVar(&f.env, "env", nil, "add `KEY=VALUE` to its environment; may be repeated")
	flags.BoolVarP(&f.follow, "follow", "f", false, "print its log, wait for its end, and exit with its status")
	flags.Var(&f.timeout, "timeout", "with --follow: cancel it if it has not started after this long")
	flags.Var(&f.lease, "lease", "with --follow: it ends after this long without a sign of life from this process")
}

func (f *submitFlags) checkUse(flags *pflag.FlagSet, argv []string) error {
	switch {
	case len(argv) == 0 || argv[0] == "":
		return wrongUse("there is no command to submit")
	case !f.follow && flags.Changed("timeout"):
		return wrongUse("--timeout needs --follow, since otherwise nothing stays to give up; --time limits how long the command runs")
	case !f.follow && flags.Changed("lease"):
		return wrongUse("--lease needs --follow, since otherwise nothing stays to renew it")
	case flags.Changed("count") && f.count < 1:
		return wrongUse("--count must be at least 1")
	case f.gang && f.count == 0:
		return wrongUse("--gang needs --count, the number of its members")
	case f.same != nil && !f.gang:
		return wrongUse("--same is for the machines of a --gang")
	}
	for _, variable := range f.env {
		if strings.Index(variable, "=") < 1 {
			return wrongUse(fmt.Sprintf("--env takes KEY=VALUE, and not %q", variable))
		}
	}
	for _, text := range slices.Concat(argv, f.env, []string{string(f.output)}) {
		if !utf8.ValidString(text) {
			return wrongUse(fmt.Sprintf("%q is not valid UTF-8, so it cannot be sent; put it in a script", text))
		}
	}
	return nil
}

// submission has nothing of the command in its name or labels, since everyone may read those.
func (f *submitFlags) submission(framework api.FrameworkSpec, command *api.Command) api.Submission {
	spec := f.spec()
	spec.ID, spec.Role, spec.Command = newTaskID(), framework.Roles[0], command
	spec.Requeue, spec.Lease = int(f.requeue), api.Seconds(f.lease.Seconds())
	for _, name := range f.after {
		spec.After = append(spec.After, strings.TrimPrefix(name, framework.ID+"/"))
	}
	if f.host != "" {
		spec.Constraints = append(spec.Constraints, onHost(f.host))
	}
	return api.Submission{TaskSpec: spec, Count: int(f.count), Gang: f.gang, EndTogether: f.gang, Same: f.same}
}

// wordList is a flag that may be repeated or have commas. An empty word is refused: a shell makes one of a submit that failed.
type wordList []string

func (w *wordList) Type() string   { return "NAME,..." }
func (w *wordList) String() string { return strings.Join(*w, ",") }

func (w *wordList) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		if item == "" {
			return errors.New("it cannot be empty, or have an empty part")
		}
		if !slices.Contains(*w, item) {
			*w = append(*w, item)
		}
	}
	return nil
}
