package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

// completing offers the names that the server has. It stays silent if that cannot be reached.
func (a *app) completing(names func(context.Context, *client.Client) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), patience)
		defer cancel()
		c, err := a.connect(-1)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer c.Close()
		found, _ := names(ctx, c)
		return slices.DeleteFunc(found, func(name string) bool {
			// Others choose these names, and a shell's completion may expand what it is offered.
			return !strings.HasPrefix(name, typed) || slices.Contains(args, name) || name != terminal.Safe(name) || strings.ContainsAny(name, "$`\\\"'<>()|&;*?[]{}!~ ")
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// first completes only a command's first argument.
func first(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

// completeRoles completes the flags that take a role, in a command and those under it.
func (a *app) completeRoles(cmd *cobra.Command) {
	for _, flag := range []string{"role", "lead"} {
		if cmd.Flags().Lookup(flag) != nil {
			// The only error is that the command has its own way.
			_ = cmd.RegisterFlagCompletionFunc(flag, a.completing(roleNames))
		}
	}
	for _, below := range cmd.Commands() {
		a.completeRoles(below)
	}
}

// taskNames offers one's own tasks that have not ended, and the submissions that they are copies of.
func taskNames(ctx context.Context, c *client.Client) (names []string, err error) {
	tasks, err := new(selection).tasks(ctx, c, client.TaskFilter{Active: true})
	name := namer(tasks)
	for i := range tasks {
		if of := tasks[i].CopyOf; of != "" && (i == 0 || tasks[i-1].CopyOf != of) {
			names = append(names, of)
		}
		names = append(names, name(&tasks[i]))
	}
	return names, err
}

// commandNames offers one's own tasks that have a log, or will have.
func commandNames(ctx context.Context, c *client.Client) (names []string, err error) {
	tasks, err := new(selection).tasks(ctx, c, client.TaskFilter{})
	name := namer(tasks)
	for i := range tasks {
		if tasks[i].HasCommand {
			names = append(names, name(&tasks[i]))
		}
	}
	return names, err
}

func agentNames(ctx context.Context, c *client.Client) (names []string, err error) {
	agents, err := c.Agents(ctx)
	for _, agent := range agents {
		names = append(names, agent.ID)
	}
	return names, err
}

func roleNames(ctx context.Context, c *client.Client) (names []string, err error) {
	roles, err := c.Roles(ctx)
	for _, role := range roles {
		names = append(names, role.Role)
	}
	return names, err
}
