package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/allot/allot/api"
)

// Role returns one role, with its weight, quota and rules.
func (c *Client) Role(ctx context.Context, role string) (api.Role, error) {
	return get[api.Role](ctx, c, "/v1/roles/"+url.PathEscape(role), nil)
}

// Roles returns all roles, in the order of their names.
func (c *Client) Roles(ctx context.Context) ([]api.Role, error) {
	return list(ctx, c, "/v1/roles", queryOf(), func(page *api.RoleList) (*[]api.Role, *string) { return &page.Roles, &page.Next })
}

// Shares returns what the first 10,000 roles of a subtree have and are due. An empty role stands for the whole tree.
func (c *Client) Shares(ctx context.Context, role string) (api.Shares, error) {
	return get[api.Shares](ctx, c, "/v1/shares", queryOf("role", role, "limit", pageSize))
}

// SetQuota changes a role's quota. With force an admin may guarantee more than the cluster has, or limit a role below its use.
func (c *Client) SetQuota(ctx context.Context, patch api.QuotaPatch, force bool) (api.Quota, error) {
	return send[api.Quota](ctx, c, request{method: http.MethodPost, path: "/v1/quotas", query: queryOf("force", flag(force))}, patch)
}

// RemoveQuota removes a role's guarantees and limits.
func (c *Client) RemoveQuota(ctx context.Context, role string) error {
	return c.remove(ctx, "/v1/quotas/"+url.PathEscape(role), nil)
}

// SetWeight sets a role's weight.
func (c *Client) SetWeight(ctx context.Context, weight api.Weight) error {
	_, err := send[struct{}](ctx, c, request{method: http.MethodPost, path: "/v1/weights"}, weight)
	return err
}

// RemoveWeight takes a role's weight back to 1.
func (c *Client) RemoveWeight(ctx context.Context, role string) error {
	return c.remove(ctx, "/v1/weights/"+url.PathEscape(role), nil)
}

// SetRules changes a role's rules.
func (c *Client) SetRules(ctx context.Context, patch api.RulesPatch) (api.RoleRules, error) {
	return send[api.RoleRules](ctx, c, request{method: http.MethodPost, path: "/v1/rules"}, patch)
}

// RemoveRules removes all of a role's rules.
func (c *Client) RemoveRules(ctx context.Context, role string) error {
	return c.remove(ctx, "/v1/rules/"+url.PathEscape(role), nil)
}

// WhatIf returns what a change would do, and changes nothing. force is that of [Client.SetQuota].
func (c *Client) WhatIf(ctx context.Context, change api.WhatIf, force bool) (api.Forecast, error) {
	return send[api.Forecast](ctx, c, request{method: http.MethodPost, path: "/v1/what-if", query: queryOf("force", flag(force))}, change)
}
