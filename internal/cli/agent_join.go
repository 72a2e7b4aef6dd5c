package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/allot/allot/internal/login"
)

// agentFolder returns the whole path of the work folder.
func agentFolder(given string) (string, error) {
	switch {
	case given != "":
		return filepath.Abs(given)
	case os.Geteuid() == 0:
		return "/var/lib/allot-agent", nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", wrongUse("there is no home folder, so give --work-dir")
		}
		state = filepath.Join(home, ".local", "state")
	}
	// A home is often shared between machines.
	hostname, err := os.Hostname()
	if err != nil {
		return "", wrongUse("this machine has no name, so give --work-dir")
	}
	return filepath.Join(state, "allot-agent-"+asID(hostname)), nil
}

// agentLogin joins the server in args, if there is one, and returns the login in force.
func (a *app) agentLogin(ctx context.Context, f *agentFlags, folder string, args []string) (login.Login, error) {
	path := filepath.Join(folder, "login.json")
	if len(args) > 0 {
		return a.join(ctx, args[0], f.trustFlags, path)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return login.Current()
	}
	return login.CurrentAt(path)
}

func (a *app) join(ctx context.Context, address string, trust trustFlags, path string) (login.Login, error) {
	// A service that starts later does not have this shell's variables.
	if trust == (trustFlags{}) && strings.HasPrefix(address, "https:") {
		trust.ca = word(os.Getenv("CURL_CA_BUNDLE"))
	}
	l, err := a.trusting(ctx, address, trust)
	if err != nil {
		return l, err
	}
	if _, err := a.logIn(ctx, &l, path); err != nil {
		return l, err
	}
	a.say(fmt.Sprintf("joined %s; the login is in %s", l.URL, path))
	return l, nil
}
