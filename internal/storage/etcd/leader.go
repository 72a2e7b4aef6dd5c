package etcd

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// pollEvery is the pause between looks at the leader key. Unlike a watch, a
// read has a deadline, and outlives neither a compaction nor a login.
const pollEvery = 200 * time.Millisecond

// leader is the content of the leader key, or zero if there is none.
type leader struct {
	url     string
	created int64
}

// Leader returns the leader's URL, and a channel that closes when its term is seen to be over.
// The URL is empty while nobody leads, or once etcd has been silent for the length of a lease.
// It lags by a moment, and may be this server's own though it has no term, as after a quick restart.
func (c *Client) Leader() (url string, changed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leader.url, c.changed
}

func (c *Client) follow(ctx context.Context) {
	for answered := time.Now(); pause(ctx) == nil; {
		now, err := c.probe(ctx)
		if err == nil {
			answered = time.Now()
		}
		if (err == nil || time.Since(answered) > c.config.Lease) && c.setLeader(now) {
			c.announce(now, err)
		}
	}
}

func (c *Client) announce(now leader, err error) {
	if now.url == "" {
		c.config.Log.Info().Err(err).Msg("no leader is known")
	} else {
		c.config.Log.Info().Str("leader", now.url).Int64("term", now.created).Msg("a leader is elected")
	}
}

func (c *Client) setLeader(now leader) (news bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news = now != c.leader
	if news {
		close(c.changed)
		c.leader, c.changed = now, make(chan struct{})
	}
	return news
}

func (c *Client) readLeader(ctx context.Context) (leader, error) {
	// Giving up this early leaves time to renew a lease at the next member.
	ctx, cancel := context.WithTimeout(ctx, c.config.Lease/2)
	defer cancel()
	reply, err := c.etcd.Do(ctx, clientv3.OpGet(c.key(leaderKey)))
	if err != nil || len(reply.Get().Kvs) == 0 {
		return leader{}, err
	}
	held := reply.Get().Kvs[0]
	return leader{string(held.Value), held.CreateRevision}, nil
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollEvery):
		return nil
	}
}
