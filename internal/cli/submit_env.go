package cli

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/allot/allot/api"
)

// command returns what an agent needs to run argv as if it were typed here.
func (s *submitter) command(argv []string) (*api.Command, error) {
	folder, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot tell the working folder: %w", err)
	}
	if !utf8.ValidString(folder) {
		return nil, fmt.Errorf("the working folder %q is not valid UTF-8, so it cannot be sent", folder)
	}
	env := s.inherited()
	for _, variable := range s.env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return &api.Command{Argv: argv, Cwd: folder, Env: env, Output: string(s.output)}, nil
}

// inherited returns this process's environment less Allot's secret, which would otherwise be stored with the task.
func (s *submitter) inherited() map[string]string {
	env := map[string]string{}
	for _, variable := range os.Environ() {
		name, value, ok := strings.Cut(variable, "=")
		switch {
		case !ok || name == "" || name == "ALLOT_TOKEN":
		case !utf8.ValidString(variable):
			s.say(fmt.Sprintf("warning: the variable %q is not valid UTF-8, so it is left out", name))
		case name == "ALLOT_URL":
			if address, err := url.Parse(value); err == nil {
				address.User = nil
				env[name] = address.String()
			}
		default:
			env[name] = value
		}
	}
	return env
}
