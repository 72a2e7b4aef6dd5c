package client

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/allot/allot/api"
)

func agentPath(id string) string { return "/v1/agents/" + url.PathEscape(id) }

// AddAgents registers all the machines or none. Give each an id, or the call is not repeated if it may have arrived.
func (c *Client) AddAgents(ctx context.Context, specs ...api.AgentSpec) (api.AgentList, error) {
	// No id is made up here: the server takes one as a sign that a second agent on the same host is meant.
	unnamed := slices.ContainsFunc(specs, func(spec api.AgentSpec) bool { return spec.ID == "" })
	return send[api.AgentList](ctx, c, request{method: http.MethodPost, path: "/v1/agents", once: unnamed}, specs)
}

// Agent returns one agent.
func (c *Client) Agent(ctx context.Context, id string) (api.Agent, error) {
	return get[api.Agent](ctx, c, agentPath(id), nil)
}

// Agents returns all agents, in the order of their ids.
func (c *Client) Agents(ctx context.Context) ([]api.Agent, error) {
	return list(ctx, c, "/v1/agents", queryOf(), func(page *api.AgentList) (*[]api.Agent, *string) { return &page.Agents, &page.Next })
}

// UpdateAgent changes an agent. It drains one, too, or some of its GPUs.
func (c *Client) UpdateAgent(ctx context.Context, id string, patch api.AgentPatch) (api.Agent, error) {
	return send[api.Agent](ctx, c, request{method: http.MethodPatch, path: agentPath(id)}, patch)
}

// RemoveAgent removes an agent, whose tasks are then lost.
func (c *Client) RemoveAgent(ctx context.Context, id string) error {
	return c.remove(ctx, agentPath(id), nil)
}

// AgentHeartbeat is an agent's sign of life.
func (c *Client) AgentHeartbeat(ctx context.Context, id string) (api.Agent, error) {
	return fetch[api.Agent](ctx, c, request{method: http.MethodPost, path: agentPath(id) + "/heartbeat"})
}

// SetMaintenance gives an agent a window, in place of any that it has.
func (c *Client) SetMaintenance(ctx context.Context, id string, spec api.MaintenanceSpec) (api.Agent, error) {
	return send[api.Agent](ctx, c, request{method: http.MethodPut, path: agentPath(id) + "/maintenance"}, spec)
}

// RemoveMaintenance removes an agent's window. It fails with [api.CodeNotFound] if there is none.
func (c *Client) RemoveMaintenance(ctx context.Context, id string) error {
	return c.remove(ctx, agentPath(id)+"/maintenance", nil)
}
