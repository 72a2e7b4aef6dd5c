package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/allot/allot/api"
)

// Work reports on an agent's commands, and returns what is placed there once that differs from what the agent has seen,
// or wait has passed. Only the machine's own principal may call it.
func (c *Client) Work(ctx context.Context, agent string, report api.WorkReport, wait time.Duration) (api.Work, error) {
	r := request{method: http.MethodPost, path: agentPath(agent) + "/work", query: queryOf("wait", seconds(wait)), wait: max(wait, 0)}
	return send[api.Work](ctx, c, r, report)
}

// AnswerLogRead sends the part of a log that [Client.Work] asked for. It fails with [api.CodeNotFound] if the reader has left.
func (c *Client) AnswerLogRead(ctx context.Context, agent, id string, part api.LogPart) error {
	_, err := send[struct{}](ctx, c, request{method: http.MethodPost, path: agentPath(agent) + "/log-reads/" + url.PathEscape(id)}, part)
	return err
}
