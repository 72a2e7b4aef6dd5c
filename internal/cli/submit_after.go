package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// explainAfter rewords a refusal of --after, where the server can say only that this framework has no such task.
// It returns any other refusal as it is.
func explainAfter(ctx context.Context, c *client.Client, own api.FrameworkSpec, after []string, refusal error) error {
	reply, ok := errors.AsType[*client.Error](refusal)
	if !ok || !slices.ContainsFunc(reply.Errors, func(fault api.FieldError) bool { return strings.HasPrefix(fault.Field, "after") }) {
		return refusal
	}
	for _, name := range after {
		found, err := findTarget(ctx, c, name)
		if _, missing := errors.AsType[noSuchTask](err); missing {
			return fmt.Errorf("--after: %w", err)
		}
		if err != nil {
			return refusal
		}
		switch task := &found.tasks[0]; {
		case found.framework == own.ID:
		case task.User == own.User && task.Role != own.Roles[0]:
			return fmt.Errorf("--after: %s is your task in the role %s, and this one is for %s; a task can wait only for those of its own --role",
				name, task.Role, own.Roles[0])
		default:
			return fmt.Errorf("--after: %s belongs to %s, and a task can wait only for those of your own allot submit or allot run", name, found.framework)
		}
	}
	return refusal
}
