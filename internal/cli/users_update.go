package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/allot/allot/internal/access"
)

func (u *users) updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update {NAME | --agent HOST}", Short: "Change a person's roles, or replace a secret", Args: takes(0, 1), RunE: u.withSite(u.update),
		Long: `Changes what the flags name, and keeps the rest, the secret too.
With --agent it binds the principal to its machine, which an entry must be to take commands.
Commands that allot run started with a secret stop when it is replaced.`,
		Example: "  allot users update NAME --role ml --role bio\n  allot users update NAME --lead none\n  allot users update NAME --new-secret\n  allot users update --agent box-1",
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&u.roles, "role", nil, "`ROLE` in place of the person's roles, or of being an admin; may be repeated")
	flags.StringArrayVar(&u.leads, "lead", nil, "`ROLE` in place of those that the person leads, or none; may be repeated")
	flags.BoolVar(&u.admin, "admin", false, "let the person do everything")
	flags.BoolVar(&u.newSecret, "new-secret", false, "replace the secret, and print the new one")
	flags.Var(&u.agent, "agent", "change the machine `HOST`, and not a person")
	cmd.MarkFlagsMutuallyExclusive("agent", "admin", "role")
	cmd.MarkFlagsMutuallyExclusive("agent", "admin", "lead")
	return cmd
}

func (u *users) updated(entry access.Entry) access.Entry {
	if u.admin {
		entry.Access, entry.Roles, entry.Manages = access.Admin, nil, nil
	}
	if u.roles != nil {
		entry.Access, entry.Roles = access.Framework, u.roles
	}
	if slices.Equal(u.leads, []string{none}) {
		entry.Manages = nil
	} else if u.leads != nil {
		entry.Manages = u.leads
	}
	if u.agent != "" && entry.Agent == "" {
		entry.Agent = asID(string(u.agent))
	}
	if u.newSecret {
		entry.Secret = access.NewSecret()
	}
	return entry
}

func (u *users) update(ctx context.Context, s *site, args []string) error {
	name, err := u.principal(args)
	if err != nil {
		return err
	}
	if u.agent == "" && !u.admin && !u.newSecret && u.roles == nil && u.leads == nil {
		return wrongUse("give --role, --lead, --admin or --new-secret")
	}
	var before []access.Entry
	var entry access.Entry
	if err := access.EditEntries(s.Credentials, func(entries []access.Entry) ([]access.Entry, error) {
		i := slices.IndexFunc(entries, func(e access.Entry) bool { return e.Principal == name })
		if i < 0 {
			return nil, noSecret(entries, name)
		}
		before, entry = slices.Clone(entries), u.updated(entries[i])
		entries[i] = entry
		if err := checkEntry(entry); err != nil {
			return nil, err
		}
		return entries, keepsAnAdmin(before, entries, name)
	}); err != nil {
		return err
	}
	reloaded := u.reload(ctx, s, before)
	if u.newSecret {
		if u.agent == "" {
			u.say("any allot run that has the old secret will stop, since it cannot renew its lease")
		} else {
			u.say("the machine is cut off until its agent is started with the new secret")
		}
		return errors.Join(printLines(u.stderr, u.instructions(s, "Updated "+name)...), u.print(entry.Secret), reloaded)
	}
	if reloaded != nil {
		return reloaded
	}
	if u.agent != "" {
		return u.print("Updated " + name + ", which is bound to the agent " + entry.Agent + ". Its secret stays the same.")
	}
	return u.print("Updated " + name + ", whose secret stays the same.")
}
