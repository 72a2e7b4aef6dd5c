// Package etcd lets several servers share records in etcd, and elects the one that may write them.
//
// A server calls [Dial] once, and then [Client.Campaign] in a loop. Each [Term]
// that it wins is a [storage.Storage], to be served from until [Term.Lost] and then
// closed. Meanwhile [Client.Leader] says where requests should go.
//
// The keys under the prefix are:
//
//	leader             the leader's URL, held by its lease
//	writer             rewritten by each write, to shut out late writes and to show lost ones
//	format             the version of the stored data
//	base               the log position and the length of the snapshot in force
//	end                the log position after the last committed batch
//	snapshot/BASE/N    the chunks of all records as of one log position
//	log/N              the chunks of the batches since
//
// Chunks count only once base or end includes them, so a batch of any size takes effect in one write.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/status"

	"github.com/allot/allot/internal/storage"
)

const (
	defaultPrefix = "/allot"
	// defaultLease leaves a standby half of ten seconds to notice and to load.
	defaultLease = 4 * time.Second
	callTimeout  = 5 * time.Second
)

// Config says how to reach etcd. Only Endpoints and AdvertiseURL are required.
type Config struct {
	// Endpoints are the members' client URLs, such as https://etcd-1:2379.
	Endpoints []string
	// Prefix sets one cluster's keys apart from others'. The default is /allot.
	Prefix string
	// AdvertiseURL is where the other servers reach this one while it leads.
	AdvertiseURL string
	// CAFile, CertFile and KeyFile hold PEM. The last two are read again for each connection.
	CAFile, CertFile, KeyFile string
	User, Password            string
	// Lease is how long a silent leader keeps its place, in whole seconds. The default is 4 s.
	Lease time.Duration
	// Log gets each change of leader, and the failures that no caller sees.
	Log zerolog.Logger
}

// Client is one server's connection to etcd. It reconnects by itself.
type Client struct {
	config  Config
	etcd    *clientv3.Client
	kv      clientv3.KV
	members *members

	stopFollowing context.CancelFunc
	following     sync.WaitGroup

	mu      sync.Mutex
	leader  leader
	changed chan struct{}
}

// Dial connects, and fails within seconds if etcd does not answer, refuses this
// server, or holds data that is [storage.ErrNewer]. It writes nothing.
func Dial(ctx context.Context, config Config) (*Client, error) {
	config.Prefix = strings.TrimSuffix(cmp.Or(config.Prefix, defaultPrefix), "/") + "/"
	config.Lease = cmp.Or(config.Lease, defaultLease)
	var failure lastFailure
	connection, err := connect(config, &failure)
	if err != nil {
		return nil, failure.explain(config, err)
	}
	c := &Client{config: config, etcd: connection, kv: connection.KV, members: newMembers(connection, config.Endpoints), changed: make(chan struct{})}
	if err := c.findMember(ctx); err != nil {
		return nil, errors.Join(failure.explain(config, err), connection.Close())
	}
	if err := c.checkFormat(ctx); err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	c.announce(c.leader, nil)
	ctx, c.stopFollowing = context.WithCancel(context.WithoutCancel(ctx))
	c.following.Go(func() { c.follow(ctx) })
	return c, nil
}

func connect(config Config, failure *lastFailure) (*clientv3.Client, error) {
	if (config.User == "") != (config.Password == "") {
		return nil, errors.New("a user and a password are needed together")
	}
	// gRPC would otherwise wait up to two minutes before it tries a restarted etcd.
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = 100*time.Millisecond, time.Second
	settings := clientv3.Config{
		Endpoints: config.Endpoints, Logger: zap.NewNop(),
		DialTimeout: callTimeout, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: callTimeout,
		DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: callTimeout}),
			grpc.WithChainUnaryInterceptor(failure.note),
		},
	}
	if config.User != "" {
		user := &login{user: config.User, password: config.Password}
		settings.DialOptions = append(settings.DialOptions, grpc.WithPerRPCCredentials(user), grpc.WithChainUnaryInterceptor(user.intercept))
	}
	if config.CAFile+config.CertFile+config.KeyFile == "" {
		return clientv3.New(settings)
	}
	for _, endpoint := range config.Endpoints {
		// The client would drop the certificates in silence.
		if strings.HasPrefix(endpoint, "http://") {
			return nil, fmt.Errorf("certificates are given, so %s must start with https://", endpoint)
		}
	}
	var err error
	files := transport.TLSInfo{TrustedCAFile: config.CAFile, CertFile: config.CertFile, KeyFile: config.KeyFile}
	settings.TLS, err = files.ClientConfig()
	if err != nil {
		return nil, err
	}
	return clientv3.New(settings)
}

// lastFailure keeps gRPC's account of a failed call, such as a bad certificate, which the client cuts down to "deadline exceeded".
type lastFailure struct{ atomic.Pointer[string] }

func (f *lastFailure) note(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := call(ctx, method, request, reply, conn, options...)
	if err != nil {
		f.Store(new(status.Convert(err).Message()))
	}
	return err
}

func (f *lastFailure) explain(config Config, err error) error {
	if cause := f.Load(); cause != nil && *cause != err.Error() && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: %s", err, *cause)
	}
	return fmt.Errorf("cannot use etcd at %s: %w", strings.Join(config.Endpoints, ","), err)
}

// Close ends the connection. Close a term first, or the next leader has to wait for its lease to run out.
func (c *Client) Close() error {
	c.stopFollowing()
	c.following.Wait()
	return c.etcd.Close()
}

func (c *Client) key(name string) string { return c.config.Prefix + name }

func (c *Client) do(ctx context.Context, op clientv3.Op) (clientv3.OpResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return c.kv.Do(ctx, op)
}

func (c *Client) get(ctx context.Context, name string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	reply, err := c.do(ctx, clientv3.OpGet(c.key(name), options...))
	if err != nil {
		return nil, fmt.Errorf("etcd: %w", err)
	}
	return reply.Get(), nil
}

// checkFormat keeps a server that could not read the data from standing for election.
func (c *Client) checkFormat(ctx context.Context) error {
	reply, err := c.get(ctx, formatKey)
	if err != nil || len(reply.Kvs) == 0 {
		return err
	}
	return c.refusal(storage.CheckFormat(reply.Kvs[0].Value))
}

// refusal words an error about the stored data for an operator, and passes any other on.
func (c *Client) refusal(err error) error {
	switch {
	case errors.Is(err, storage.ErrDamaged):
		return fmt.Errorf("the data in etcd under %s is %w; delete the keys under that prefix, then restore a backup or start empty", c.config.Prefix, err)
	case errors.Is(err, storage.ErrNewer):
		return fmt.Errorf("the data in etcd under %s is %w", c.config.Prefix, err)
	}
	return err
}
