package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/allot/allot/api"
)

func frameworkPath(id string) string { return "/v1/frameworks/" + url.PathEscape(id) }

// AddFramework registers a framework. If one has that id and content already, it is returned.
func (c *Client) AddFramework(ctx context.Context, spec api.FrameworkSpec) (api.Framework, error) {
	spec.ID = idOrNew(spec.ID)
	return send[api.Framework](ctx, c, request{method: http.MethodPost, path: "/v1/frameworks"}, spec)
}

// Framework returns one framework.
func (c *Client) Framework(ctx context.Context, id string) (api.Framework, error) {
	return get[api.Framework](ctx, c, frameworkPath(id), nil)
}

// Frameworks returns all that are registered, in the order of their ids.
func (c *Client) Frameworks(ctx context.Context) ([]api.Framework, error) {
	return list(ctx, c, "/v1/frameworks", queryOf(), func(page *api.FrameworkList) (*[]api.Framework, *string) { return &page.Frameworks, &page.Next })
}

// UpdateFramework changes a framework.
func (c *Client) UpdateFramework(ctx context.Context, id string, patch api.FrameworkPatch) (api.Framework, error) {
	return send[api.Framework](ctx, c, request{method: http.MethodPatch, path: frameworkPath(id)}, patch)
}

// RemoveFramework removes a framework, and ends its tasks.
func (c *Client) RemoveFramework(ctx context.Context, id string) error {
	return c.remove(ctx, frameworkPath(id), nil)
}

// Heartbeat is a framework's sign of life, and renews the leases of the named tasks. A [Session] does this by itself.
func (c *Client) Heartbeat(ctx context.Context, framework string, renew ...string) error {
	_, err := send[struct{}](ctx, c, request{method: http.MethodPost, path: frameworkPath(framework) + "/heartbeat"}, api.Heartbeat{Renew: renew})
	return err
}
