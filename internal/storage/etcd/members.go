package etcd

import (
	"context"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// members keeps a client on one member of etcd at a time. Left alone it takes turns among
// all that it can connect to, so one that hangs or is cut off from its peers fails every third call.
type members struct {
	client    *clientv3.Client
	endpoints []string

	mu      sync.Mutex
	current int
	stay    context.Context
	leave   context.CancelFunc
}

func newMembers(client *clientv3.Client, endpoints []string) *members {
	m := &members{client: client, endpoints: endpoints}
	m.use(0)
	return m
}

func (m *members) use(i int) {
	m.current = i
	m.stay, m.leave = context.WithCancel(m.client.Ctx())
	m.client.SetEndpoints(m.endpoints[i])
}

// next moves on to another member, if there is one.
func (m *members) next() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.endpoints) > 1 {
		defer m.leave()
		m.use((m.current + 1) % len(m.endpoints))
	}
}

// present returns a context that ends when the client leaves the member that it is on now.
func (m *members) present() context.Context {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stay
}

// probe reads the leader key, which only a member with a quorum can, and moves on from one that fails to.
func (c *Client) probe(ctx context.Context) (leader, error) {
	now, err := c.readLeader(ctx)
	if err != nil {
		c.members.next()
	}
	return now, err
}

// findMember probes each member until one answers.
func (c *Client) findMember(ctx context.Context) (err error) {
	for range c.config.Endpoints {
		c.leader, err = c.probe(ctx)
		if err == nil {
			break
		}
	}
	return err
}
