package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/allot/allot/api"
)

// identify settles the agent's id, and whether it takes commands.
func (a *agent) identify(ctx context.Context) error {
	if a.Runner == nil {
		return nil
	}
	me, err := a.Client.WhoAmI(ctx)
	if err != nil {
		return err
	}
	if me.Agent != "" && !a.Named {
		a.ID = me.Agent
	}
	before := a.withheld
	if a.withheld = whyNoCommands(me, a.ID, a.URL, a.Insecure); a.withheld != before && a.withheld != "" {
		a.Log.Warn().Msg("this machine takes no commands, since " + a.withheld)
	}
	return nil
}

func (a *agent) takesCommands() bool { return a.Runner != nil && a.withheld == "" }

// whyNoCommands returns the reason with its remedy, or "" if the machine may take commands.
func whyNoCommands(me api.Caller, id, address string, insecure bool) string {
	const orInsecure = ", or give --insecure if everyone on the network may run anything here"
	switch {
	case me.Principal != "" && me.Agent == "" && me.Principal == "agent@"+id:
		return fmt.Sprintf("its principal is not bound to it; run allot users update --agent %s on the server's machine, and start the agent again", id)
	case me.Principal != "" && me.Agent != id:
		return fmt.Sprintf("the principal %q is not this machine's own; run allot users add --agent %s on the server's machine, and then here the line that it prints", me.Principal, id)
	case insecure:
		return ""
	case me.Principal == "":
		return "the server has no credentials; set it up with allot init" + orInsecure
	case !strings.HasPrefix(address, "https://"):
		return address + " has no TLS; use an address with https://" + orInsecure
	}
	return ""
}
