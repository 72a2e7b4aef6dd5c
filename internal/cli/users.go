package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/login"
	"github.com/allot/allot/internal/terminal"
)

// users is the flags of the commands that edit the credentials.
type users struct {
	*app
	config        string
	agent         word
	roles, leads  []string
	admin, asJSON bool
	newSecret     bool
}

func (a *app) usersCommand() *cobra.Command {
	u := &users{app: a}
	cmd := &cobra.Command{
		Use: "users", Short: "Add, change, list and remove people and machines", Args: takes(0, 0),
		Long:    "Edits the credentials file on the server's machine, and has the server read it again.",
		Example: "  allot users add NAME --role ml\n  allot users list",
		RunE:    func(*cobra.Command, []string) error { return wrongUse("users needs add, update, list or remove") },
	}
	cmd.PersistentFlags().StringVar(&u.config, "config", "", "`FILE` of the server's settings (default: ALLOT_CONFIG, ./allot.yaml or /etc/allot/allot.yaml)")
	add := &cobra.Command{
		Use: "add {NAME | --agent HOST}", Short: "Make a secret for a person or a machine", Args: takes(0, 1), RunE: u.withSite(u.add),
		Long:    "Makes a secret, and prints it this once, alone on stdout. The line that its holder runs goes to stderr.",
		Example: "  allot users add NAME --role ml\n  allot users add NAME --role ml --lead ml\n  allot users add --agent box-1",
	}
	add.Flags().StringArrayVar(&u.roles, "role", nil, "`ROLE` that the person may use, with those under it; may be repeated")
	add.Flags().StringArrayVar(&u.leads, "lead", nil, "`ROLE` that the person leads; may be repeated")
	add.Flags().BoolVar(&u.admin, "admin", false, "let the person do everything")
	add.Flags().Var(&u.agent, "agent", "add the machine `HOST`, and not a person")
	for _, pair := range [][]string{{"agent", "admin", "role"}, {"agent", "admin", "lead"}} {
		add.MarkFlagsMutuallyExclusive(pair...)
	}
	list := &cobra.Command{
		Use: "list", Short: "List who has a secret", Example: "  allot users list", Args: takes(0, 0), RunE: u.withSite(u.list),
	}
	jsonFlag(list, &u.asJSON)
	remove := &cobra.Command{
		Use: "remove {NAME | --agent HOST}", Short: "Take a secret away", Args: takes(0, 1), RunE: u.withSite(u.remove),
		Long: `Takes a secret away. The commands that the person submitted end, whether they run or wait.
Those that allot run started with it stop too, since they cannot renew their leases.`,
		Example: "  allot users remove NAME\n  allot users remove --agent box-1",
	}
	remove.Flags().Var(&u.agent, "agent", "remove the machine `HOST`, and not a person")
	cmd.AddCommand(add, u.updateCommand(), list, remove)
	return cmd
}

func (u *users) withSite(do func(context.Context, *site, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := findSite(u.config)
		if err != nil {
			return err
		}
		return do(cmd.Context(), s, args)
	}
}

// principal returns the name of the one person or machine that was given.
func (u *users) principal(args []string) (string, error) {
	switch {
	case len(args) == 1 && u.agent == "":
		return args[0], nil
	case len(args) == 0 && u.agent != "":
		return "agent@" + string(u.agent), nil
	}
	return "", wrongUse("give either a person's NAME or --agent HOST")
}

func (u *users) newEntry(args []string) (access.Entry, error) {
	name, err := u.principal(args)
	entry := access.Entry{Principal: name, Secret: access.NewSecret(), Access: access.Framework, Roles: u.roles, User: name, Manages: u.leads}
	switch {
	case err != nil:
		return entry, err
	case u.agent != "":
		entry.Access, entry.User, entry.Agent = access.Agent, "", asID(string(u.agent))
	case u.admin:
		entry.Access = access.Admin
	case len(u.roles) == 0:
		return entry, wrongUse("give the person a --role, or --admin")
	}
	return entry, checkEntry(entry)
}

func checkEntry(entry access.Entry) error {
	if err := entry.Check(); err != nil {
		return wrongUse(strings.NewReplacer("roles:", "--role:", "manages:", "--lead:", "agent:", "--agent:", "principal", "the name", ", which HTTP Basic cannot carry", "").Replace(err.Error()))
	}
	return nil
}

func (u *users) add(ctx context.Context, s *site, args []string) error {
	entry, err := u.newEntry(args)
	if err != nil {
		return err
	}
	var before []access.Entry
	if err := access.EditEntries(s.Credentials, func(entries []access.Entry) ([]access.Entry, error) {
		if slices.ContainsFunc(entries, func(e access.Entry) bool { return e.Principal == entry.Principal }) {
			return nil, fmt.Errorf("%s has a secret already; allot users update changes it or the roles", entry.Principal)
		}
		before = entries
		return append(entries, entry), nil
	}); err != nil {
		return err
	}
	// The secret comes after the reload, for a login at the other end of a pipe, and even if that fails.
	reloaded := u.reload(ctx, s, before)
	return errors.Join(printLines(u.stderr, u.instructions(s, "Added "+entry.Principal)...), u.print(entry.Secret), reloaded)
}

func (u *users) instructions(s *site, done string) []string {
	ending := "The secret is shown only this once:"
	if !terminal.ScreenOf(u.stdout).IsTerminal {
		ending = "The secret has gone to stdout, and is not shown again."
	}
	server := quoted(s.publicURL())
	if s.isSelfSigned() {
		server += " --fingerprint " + login.Fingerprint(s.certificate)
	}
	if u.agent == "" {
		return []string{done + ", who runs this and gives it the secret:", "", "  allot login " + server, "", ending}
	}
	return []string{done + ". On that machine, run this and give it the secret:", "", "  sudo allot agent " + server, "", ending}
}

func (u *users) list(_ context.Context, s *site, _ []string) error {
	entries, err := access.ReadEntries(s.Credentials)
	if err != nil {
		return err
	}
	table := terminal.Table{Columns: []terminal.Column{
		{Title: "NAME", Whole: true}, {Title: "ACCESS"}, {Title: "USER"}, {Title: "ROLES"}, {Title: "LEADS", Optional: true}, {Title: "AGENT", Optional: true},
	}}
	for i := range entries {
		e := &entries[i]
		e.Secret, e.Access = "", cmp.Or(e.Access, access.Read)
		table.Add(e.Principal, string(e.Access), e.User, strings.Join(e.Roles, ","), strings.Join(e.Manages, ","), e.Agent)
	}
	if u.asJSON {
		return printJSON(u.stdout, entries)
	}
	return u.show(&table)
}

func (u *users) remove(ctx context.Context, s *site, args []string) error {
	name, err := u.principal(args)
	if err != nil {
		return err
	}
	var before []access.Entry
	if err := access.EditEntries(s.Credentials, func(entries []access.Entry) ([]access.Entry, error) {
		before = slices.Clone(entries)
		entries = slices.DeleteFunc(entries, func(e access.Entry) bool { return e.Principal == name })
		if len(entries) == len(before) {
			return nil, noSecret(before, name)
		}
		return entries, keepsAnAdmin(before, entries, name)
	}); err != nil {
		return err
	}
	if err := u.reload(ctx, s, before); err != nil {
		return err
	}
	if u.agent != "" {
		return u.print("Removed " + name + ".")
	}
	return u.print("Removed "+name+". Their submitted commands end, and their allot run commands will stop, since they cannot renew their leases.",
		"Other tasks without a lease go on; allot cancel --user "+quoted(name)+" ends them.")
}

func noSecret(entries []access.Entry, name string) error {
	if slices.ContainsFunc(entries, func(e access.Entry) bool { return e.Principal == "agent@"+name }) {
		return fmt.Errorf("%s is a machine, so name it with --agent %s", name, quoted(name))
	}
	return fmt.Errorf("%s has no secret; see allot users list", name)
}

func keepsAnAdmin(before, after []access.Entry, name string) error {
	isAdmin := func(e access.Entry) bool { return e.Access == access.Admin }
	if slices.ContainsFunc(before, isAdmin) && !slices.ContainsFunc(after, isAdmin) {
		return fmt.Errorf("%s is the last admin; add another with --admin first", name)
	}
	return nil
}
