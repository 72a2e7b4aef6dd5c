package config

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/peterbourgon/ff/v3"
)

const envPrefix = "ALLOT"

// Load reads the settings: a flag goes over ALLOT_<NAME>, which goes over the
// file named by --config. It returns [flag.ErrHelp] if help was asked for.
func Load(args []string) (*Settings, error) {
	s := &Settings{args: args}
	flags := flag.NewFlagSet("allot", flag.ContinueOnError)
	for _, section := range s.sections() {
		section.declare(flags)
	}
	// Images often set ALLOT_VERSION for their own ends. Only the flag asks for the version.
	args = append([]string{"--version=false"}, args...)
	if err := Parse(flags, args, ff.WithEnvVarPrefix(envPrefix), ff.WithConfigFileFlag("config"), ff.WithConfigFileParser(s.parseFile)); err != nil {
		if _, unread := errors.AsType[*fs.PathError](err); unread {
			err = fmt.Errorf("config: %w", err)
		}
		if unknown, ok := errors.AsType[unknownFlagError](err); ok {
			err = fmt.Errorf("%w%s", err, insteadOf(strings.TrimPrefix(canonical(string(unknown)), "no_")))
		}
		return nil, err
	}
	if s.WorkDir == "" {
		return nil, errors.New("work_dir cannot be empty")
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	s.share()
	s.warnOfStrayVariables(flags)
	if !s.IP.IsLoopback() && s.Credentials == "" && len(s.AllowedHosts) == 0 {
		s.Warnings = append(s.Warnings, "any web page can call this server through a visitor's browser; set allowed_hosts or credentials")
	}
	return s, nil
}

func (sec section) declare(flags *flag.FlagSet) {
	for _, s := range sec.settings {
		if err := s.value.Set(s.initial); err != nil {
			panic(fmt.Sprintf("the default of %s: %v", s.name, err))
		}
		flags.Var(s.value, s.name, s.help)
	}
}

// Parse is [ff.Parse] with Allot's spellings: dashes work like underscores, and --no-name turns a boolean off.
func Parse(flags *flag.FlagSet, args []string, options ...ff.Option) error {
	flags.SetOutput(io.Discard)
	respelt := make([]string, len(args))
	for i, arg := range args {
		respelt[i] = respell(flags, arg)
	}
	if err := ff.Parse(flags, respelt, options...); err != nil {
		return reword(err)
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; write a setting as --name=value", flags.Arg(0))
	}
	return nil
}

// rewordings turn the messages of flag and ff, which have no types, into "name: cause".
var rewordings = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`^flag needs an argument: -(.*)`), "--$1: needs a value"},
	{regexp.MustCompile(`^invalid (?:boolean )?value ".*?" for (?:flag )?-(\w+): `), "--$1: "},
	{regexp.MustCompile(`^error setting flag "\w+" from environment variable "(\w+)": `), "$1: "},
}

// unknownFlagError is the name of a flag, as it was given.
type unknownFlagError string

func (e unknownFlagError) Error() string { return "--" + string(e) + ": is not a setting" }

func reword(err error) error {
	if inner := errors.Unwrap(err); inner != nil && strings.HasPrefix(err.Error(), "error parsing") {
		err = inner
	}
	if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); ok {
		return unknownFlagError(name)
	}
	for _, r := range rewordings {
		if r.from.MatchString(err.Error()) {
			return errors.New(r.from.ReplaceAllString(err.Error(), r.to))
		}
	}
	return err
}

func canonical(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

func respell(flags *flag.FlagSet, arg string) string {
	name, value, hasValue := strings.Cut(arg, "=")
	if !strings.HasPrefix(name, "-") {
		return arg
	}
	name = canonical(strings.TrimLeft(name, "-"))
	if off := flags.Lookup(strings.TrimPrefix(name, "no_")); off != nil && off.Name != name && !hasValue {
		if v, ok := off.Value.(interface{ IsBoolFlag() bool }); ok && v.IsBoolFlag() {
			return "--" + off.Name + "=false"
		}
	}
	switch {
	case flags.Lookup(name) == nil:
		return arg
	case hasValue:
		return "--" + name + "=" + value
	}
	return "--" + name
}

// warnOfStrayVariables notes variables that look like settings but are not. They
// do not stop the start, because scripts and container platforms set such variables too.
func (s *Settings) warnOfStrayVariables(flags *flag.FlagSet) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		rest, ours := strings.CutPrefix(name, envPrefix+"_")
		if ours && rest != "URL" && rest != "TOKEN" && (flags.Lookup(canonical(rest)) == nil || rest != strings.ToUpper(canonical(rest))) {
			s.Warnings = append(s.Warnings, "the variable "+name+" is not a setting, and is ignored"+insteadOf(rest))
		}
	}
}

// Usage returns the text of --help.
func Usage() string {
	return "Allot shares machines fairly among teams.\n\nUsage: allot [--name=value ...]\n\n" + Flags()
}

// Flags returns the help of every setting.
func Flags() string {
	var text strings.Builder
	text.WriteString(`A flag goes over the variable ALLOT_<NAME>, which goes over the YAML file in --config.
Dashes work like underscores, and --no-name turns a switch off.
`)
	for _, section := range new(Settings).sections() {
		fmt.Fprintf(&text, "\n%s:\n", section.title)
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, s := range section.settings {
			if s.initial != "" && s.initial != "false" {
				s.help += " (default " + s.initial + ")"
			}
			_, _ = fmt.Fprintf(table, "  --%s\t%s\n", s.name, s.help)
		}
		_ = table.Flush()
	}
	return text.String()
}
