package client

import (
	"context"
	"strings"
	"time"

	"github.com/allot/allot/api"
)

// UsageQuery selects and groups past use. An empty field selects all.
type UsageQuery struct {
	// From and To are the first and the last day. Only their dates count, and the server's days are those of UTC.
	From, To time.Time
	// GroupBy has any of role, framework, user, gpu_model, type and day.
	GroupBy []string
	// Role covers its subtree.
	Role                            string
	Framework, User, GPUModel, Type string
}

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateOnly)
}

// UsageHistory returns use over time.
func (c *Client) UsageHistory(ctx context.Context, q UsageQuery) ([]api.UsageGroup, error) {
	reply, err := get[api.UsageHistory](ctx, c, "/v1/usage/history", queryOf(
		"from", date(q.From), "to", date(q.To), "group_by", strings.Join(q.GroupBy, ","),
		"role", q.Role, "framework", q.Framework, "user", q.User, "gpu_model", q.GPUModel, "type", q.Type,
	))
	return reply.Groups, err
}
