package client

import (
	"context"
	"net/http"
	"time"

	"github.com/allot/allot/api"
)

// Offers returns a framework's open offers. If there are none it waits for up to wait, which may be five minutes.
func (c *Client) Offers(ctx context.Context, framework string, wait time.Duration) ([]api.Offer, error) {
	r := request{method: http.MethodGet, path: frameworkPath(framework) + "/offers", query: queryOf("wait", seconds(wait)), wait: max(wait, 0)}
	reply, err := fetch[api.OfferList](ctx, c, r)
	return reply.Offers, err
}

// Accept launches tasks on offers. It fails with [api.CodeOfferGone] if one has been taken back.
func (c *Client) Accept(ctx context.Context, framework string, accept api.Accept) ([]api.Task, error) {
	accept.Tasks = withIDs(accept.Tasks)
	reply, err := send[api.TaskList](ctx, c, request{method: http.MethodPost, path: frameworkPath(framework) + "/accept"}, accept)
	return reply.Tasks, err
}

// Decline gives offers back.
func (c *Client) Decline(ctx context.Context, framework string, decline api.Decline) error {
	_, err := send[struct{}](ctx, c, request{method: http.MethodPost, path: frameworkPath(framework) + "/decline"}, decline)
	return err
}
