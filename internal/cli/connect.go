package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/login"
)

// patience is how long a person at the prompt waits for a server that does not answer.
const patience = 2 * time.Second

// connect returns a client of the login in force, and makes no call. retryFor is that of [client.Config].
func (a *app) connect(retryFor time.Duration) (*client.Client, error) {
	l, err := login.Current()
	if err != nil {
		return nil, err
	}
	return a.connectTo(l, retryFor)
}

func (a *app) connectTo(l login.Login, retryFor time.Duration) (*client.Client, error) {
	a.url = l.URL
	trust, err := l.TLS()
	if err != nil {
		return nil, err
	}
	return client.New(client.Config{URL: l.URL, Token: l.Secret, TLS: trust, RetryFor: retryFor})
}

// calling makes the RunE of a command that calls the server.
func (a *app) calling(do func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		// Most of what these commands allocate is in use until they exit, so collecting early gains nothing.
		defaultGOGC(800)
		c, err := a.connect(patience)
		if err != nil {
			return err
		}
		defer c.Close()
		return do(cmd.Context(), c, args)
	}
}

func defaultGOGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// person is who is typing.
type person struct{ api.Caller }

// whoAmI asks the server. One without credentials knows nobody, and the local account then stands for the user.
func whoAmI(ctx context.Context, c *client.Client) (person, error) {
	caller, err := c.WhoAmI(ctx)
	if err == nil && caller.Principal == "" {
		caller.User = account()
	}
	return person{caller}, err
}

func account() string {
	if name := os.Getenv("USER"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "uid-" + strconv.Itoa(os.Getuid())
}

// role returns the role that was given, or else the person's only one.
func (p person) role(given string) (string, error) {
	switch {
	case given != "":
		return given, nil
	case len(p.Roles) > 1:
		return "", wrongUse("you have several roles, so choose one with --role: " + strings.Join(p.Roles, ", "))
	case len(p.Roles) == 1:
		return p.Roles[0], nil
	}
	return "*", nil
}

// framework returns the person's framework for a role. It is named for the principal, who alone may use it.
func (p person) framework(role string) api.FrameworkSpec {
	name := cmp.Or(p.Principal, p.User)
	if role != "*" {
		name += "/" + role
	}
	return api.FrameworkSpec{ID: asID(name), Name: name, User: p.User, Roles: []string{role}, Mode: api.ModeTasks}
}

// register makes a framework on its first use. If it exists in another form, the submission will put that to the test.
func register(ctx context.Context, c *client.Client, spec api.FrameworkSpec) error {
	if _, err := c.AddFramework(ctx, spec); err != nil && client.Code(err) != api.CodeConflict {
		return fmt.Errorf("cannot register the framework %s: %w", spec.ID, err)
	}
	return nil
}
