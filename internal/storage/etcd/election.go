package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
)

// resignTimeout is short, since a lease that cannot be given up runs out by itself.
const resignTimeout = time.Second

const renewalsPerLease = 6

// errLost is the error of every use of a term that is over.
var errLost = errors.New("this server no longer leads")

// Term is one spell of leadership, and the [storage.Storage] that goes with it.
// etcd itself refuses its writes once it is over, whether or not this server has noticed.
type Term struct {
	client  *Client
	lease   clientv3.LeaseID
	created int64 // the revision that created the leader key

	ctx        context.Context // ends with the term
	end        context.CancelFunc
	workers    sync.WaitGroup
	leadsUntil atomic.Pointer[time.Time]
	// written is the revision of a write of this term that etcd has acknowledged.
	written atomic.Int64

	mu     sync.Mutex // held during a commit
	writer *writer
}

// Campaign waits until this server leads, through any outage of etcd. It fails when ctx ends,
// when etcd refuses this user, or when the data cannot be read by this release. The term outlives ctx.
func (c *Client) Campaign(ctx context.Context) (*Term, error) {
	for failing := false; ; {
		term, err := c.stand(ctx)
		if term != nil || isFinal(err) {
			return term, err
		}
		if err != nil && !failing && ctx.Err() == nil {
			c.config.Log.Warn().Err(err).Msg("cannot stand for election in etcd; retrying")
		}
		failing = err != nil
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

func isFinal(err error) bool {
	return errors.Is(err, storage.ErrNewer) || errors.Is(err, storage.ErrDamaged) ||
		errors.Is(err, rpctypes.ErrPermissionDenied) || errors.Is(err, rpctypes.ErrAuthFailed)
}

// stand takes the leader key if it is free. It returns no term if another server has it.
func (c *Client) stand(ctx context.Context) (*Term, error) {
	if now, err := c.readLeader(ctx); err != nil || now.created != 0 {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := c.checkFormat(ctx); err != nil {
		return nil, err
	}
	until := time.Now().Add(c.config.Lease)
	lease, err := c.etcd.Grant(ctx, int64(c.config.Lease/time.Second))
	if err != nil {
		return nil, err
	}
	key := c.key(leaderKey)
	reply, err := c.etcd.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision(key), "=", 0)).
		Then(clientv3.OpPut(key, c.config.AdvertiseURL, clientv3.WithLease(lease.ID))).Commit()
	if err != nil || !reply.Succeeded {
		c.revoke(lease.ID)
		return nil, err
	}
	t := &Term{client: c, lease: lease.ID, created: reply.Header.Revision}
	t.ctx, t.end = context.WithCancel(c.etcd.Ctx())
	t.leadsUntil.Store(&until)
	member := c.members.present()
	t.workers.Go(func() { t.hold(member, lease.ID) })
	return t, nil
}

func (c *Client) revoke(lease clientv3.LeaseID) {
	ctx, cancel := context.WithTimeout(c.etcd.Ctx(), resignTimeout)
	defer cancel()
	if _, err := c.etcd.Revoke(ctx, lease); err != nil && !errors.Is(err, rpctypes.ErrLeaseNotFound) {
		c.config.Log.Warn().Err(err).Msg("cannot give up the lease in etcd; it will run out")
	}
}

// hold renews the lease, and ends the term when that has failed for the length of the lease.
func (t *Term) hold(member context.Context, lease clientv3.LeaseID) {
	defer t.end()
	for t.Leads() {
		select {
		case <-t.ctx.Done():
			return
		case <-member.Done():
			// Giving up on a member has used half of the lease, so the next one is asked at once.
		case <-time.After(t.client.config.Lease / renewalsPerLease):
		}
		member = t.client.members.present()
		t.renew(member, lease)
	}
}

func (t *Term) renew(member context.Context, lease clientv3.LeaseID) {
	ctx, cancel := context.WithDeadline(t.ctx, *t.leadsUntil.Load())
	defer cancel()
	defer context.AfterFunc(member, cancel)()
	// etcd starts the lease afresh no earlier than this, however late its answer is read.
	until := time.Now().Add(t.client.config.Lease)
	_, err := t.client.etcd.KeepAliveOnce(ctx, lease)
	if err == nil {
		t.leadsUntil.Store(&until)
	}
	// The key can be deleted while its lease lives on.
	if now, readErr := t.client.readLeader(ctx); errors.Is(err, rpctypes.ErrLeaseNotFound) || readErr == nil && now.created != t.created {
		t.end()
	}
	if t.hasLostWrites(ctx) {
		t.client.config.Log.Error().Msg("etcd has lost writes that it had acknowledged, as after a restore from a snapshot; loading what it holds")
		t.end()
	}
}

// hasLostWrites keeps a leader that has nothing to commit from showing what etcd no longer holds.
func (t *Term) hasLostWrites(ctx context.Context) bool {
	written := t.written.Load()
	reply, err := t.client.etcd.Get(ctx, t.client.key(writerKey))
	return err == nil && written > 0 && (len(reply.Kvs) == 0 || reply.Kvs[0].ModRevision < written)
}

// Leads reports whether the lease is sure to be alive. A process that wakes from a
// pause learns from it at once that what it has in memory may be out of date.
func (t *Term) Leads() bool { return t.ctx.Err() == nil && time.Now().Before(*t.leadsUntil.Load()) }

// Lost closes when the term is over, or when etcd has been silent for so long that it may be.
func (t *Term) Lost() <-chan struct{} { return t.ctx.Done() }

// Close resigns, so that a standby takes over at once. It may be called again, and never fails.
func (t *Term) Close() error {
	t.end()
	// With the lock held, no commit starts another worker.
	t.mu.Lock()
	defer t.mu.Unlock()
	t.workers.Wait()
	t.writer = nil
	if t.lease != clientv3.NoLease {
		t.client.revoke(t.lease)
		t.lease = clientv3.NoLease
	}
	return nil
}

// fenced runs ops as one transaction, and only if this term still holds the leader key and the other conditions hold too.
// It is flat, because etcd counts only the puts at the top against its quota.
func (t *Term) fenced(ctx context.Context, conditions []clientv3.Cmp, ops ...clientv3.Op) (*clientv3.TxnResponse, error) {
	if t.ctx.Err() != nil {
		return nil, errLost
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	key := t.client.key(leaderKey)
	conditions = append(conditions, clientv3.Compare(clientv3.CreateRevision(key), "=", t.created))
	reply, err := t.client.do(ctx, clientv3.OpTxn(conditions, ops, []clientv3.Op{clientv3.OpGet(key)}))
	switch {
	case err != nil && t.ctx.Err() != nil:
		return nil, errLost
	case err != nil:
		return nil, fmt.Errorf("etcd: %w", err)
	case !reply.Txn().Succeeded:
		return nil, cmp.Or(t.checkHeld(reply.Txn().Responses[0].GetResponseRange().Kvs), errReplaced)
	}
	return reply.Txn(), nil
}

// checkHeld ends the term unless what was found at the leader key is its own.
func (t *Term) checkHeld(found []*mvccpb.KeyValue) error {
	if len(found) == 0 || found[0].CreateRevision != t.created {
		t.end()
	}
	if t.ctx.Err() != nil {
		return errLost
	}
	return nil
}
