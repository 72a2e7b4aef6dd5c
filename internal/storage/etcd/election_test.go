package etcd

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/testrig/etcdtest"
)

const urlA, urlB = "http://127.0.0.1:1/a", "http://127.0.0.1:1/b"

func awaitLeader(t *testing.T, c *Client, want string) {
	t.Helper()
	for url, changed := c.Leader(); url != want; url, changed = c.Leader() {
		await(t, changed)
	}
}

func TestOneLeadsUntilItResigns(t *testing.T) {
	t.Parallel()
	server := etcdtest.New(t)
	a, b := dial(t, server, Config{AdvertiseURL: urlA}), dial(t, server, Config{AdvertiseURL: urlB})
	first := lead(t, a)
	awaitLeader(t, b, urlA)
	_, changed := b.Leader()

	// Outlasting the lease shows that it is renewed.
	ctx, cancel := context.WithTimeout(t.Context(), defaultLease+time.Second)
	defer cancel()
	_, err := b.Campaign(ctx)
	wantError(t, err, context.DeadlineExceeded)
	want := model{}.commit(t, first, noise(1, 3, 10))

	check(t, first.Close())
	await(t, first.Lost())
	wantError(t, first.Commit(t.Context(), noise(2, 3, 10)), errLost)
	second, err := b.stand(t.Context())
	if second == nil {
		t.Fatalf("the place is not free at once: %v", err)
	}
	want.want(t, second)
	await(t, changed)
	awaitLeader(t, a, urlB)

	_, err = a.etcd.Delete(t.Context(), a.key(leaderKey))
	check(t, err)
	await(t, second.Lost())
	check(t, second.Close())
}

// frozen stands for a paused process, which neither renews its lease nor hears of its end.
type frozen struct {
	clientv3.Lease
	resumed chan struct{}
}

func (f frozen) KeepAliveOnce(context.Context, clientv3.LeaseID) (*clientv3.LeaseKeepAliveResponse, error) {
	<-f.resumed
	return nil, context.DeadlineExceeded
}

func TestAPausedLeaderIsReplacedAndCommitsNothing(t *testing.T) {
	t.Parallel()
	server := etcdtest.New(t)
	a, b := dial(t, server, Config{AdvertiseURL: urlA}), dial(t, server, Config{AdvertiseURL: urlB})
	resumed := make(chan struct{})
	a.etcd.Lease = frozen{a.etcd.Lease, resumed}
	old := lead(t, a)
	want := model{}.commit(t, old, noise(1, 3, 10))

	// The successor has not loaded yet, so the election alone has to shut the old leader out.
	successor := lead(t, b)
	check(t, old.ctx.Err())
	if old.Leads() || !successor.Leads() {
		t.Errorf("the old leader leads: %v, and the new: %v", old.Leads(), successor.Leads())
	}
	wantError(t, old.Commit(t.Context(), noise(2, 4, 10)), errLost)
	await(t, old.Lost())
	wantError(t, old.Load(t.Context(), nil), errLost)
	close(resumed)
	check(t, old.Close())
	want.commit(t, successor, noise(3, 1, 10)).want(t, successor)
}

// reported passes on each renewal, and tells of it.
type reported struct {
	clientv3.Lease
	renewed chan struct{}
}

func (r reported) KeepAliveOnce(ctx context.Context, lease clientv3.LeaseID) (*clientv3.LeaseKeepAliveResponse, error) {
	select {
	case r.renewed <- struct{}{}:
	default:
	}
	return r.Lease.KeepAliveOnce(ctx, lease)
}

func TestALeaseIsRenewedAtOnceAtTheNextMember(t *testing.T) {
	t.Parallel()
	server, renewed := etcdtest.New(t), make(chan struct{}, 1)
	// With so long a lease, no renewal falls due during the test.
	c := dial(t, server, Config{Endpoints: []string{server.URL, server.URL}, AdvertiseURL: urlA, Lease: time.Hour})
	c.etcd.Lease = reported{c.etcd.Lease, renewed}
	lead(t, c)
	c.members.next()
	await(t, renewed)
}

func TestAnOutageOfEtcdIsRiddenOut(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string]struct{ begin, end func(*etcdtest.Server) }{
		"stopped": {(*etcdtest.Server).Stop, (*etcdtest.Server).Start},
		"paused":  {(*etcdtest.Server).Pause, (*etcdtest.Server).Resume},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := etcdtest.New(t)
			// A restart also ends every login.
			server.RequirePassword("allot", "secret", "/allot/")
			c := dial(t, server, Config{AdvertiseURL: urlA, User: "allot", Password: "secret"})
			term := lead(t, c)
			want := model{}.commit(t, term, noise(1, 3, 10))
			awaitLeader(t, c, urlA)

			outage.begin(server)
			awaitLeader(t, c, "")
			if term.Commit(t.Context(), nil) == nil {
				t.Error("a commit was acknowledged without etcd")
			}
			await(t, term.Lost())
			check(t, term.Close())
			outage.end(server)

			term = lead(t, c)
			want.commit(t, term, noise(2, 1, 10)).want(t, term)
			awaitLeader(t, c, urlA)
		})
	}
}

func TestTLSAndPasswords(t *testing.T) {
	t.Parallel()
	server, other := etcdtest.NewTLS(t), etcdtest.NewCertificates(t)
	server.RequirePassword("allot", "secret", "/allot/")
	files := server.Certificates
	sound := Config{Endpoints: []string{server.URL}, CAFile: files.CA, CertFile: files.Cert, KeyFile: files.Key, User: "allot", Password: "secret"}
	c := dial(t, server, sound)
	term := lead(t, c)
	want := model{}.commit(t, term, noise(1, 5, 1<<20)).commit(t, term, noise(2, 1, 10))
	term.writer.snapshot.Wait()
	if stored(t, c, snapshotRoot) == 0 {
		t.Error("this user could not write a snapshot")
	}
	check(t, term.Close())
	want.want(t, lead(t, c))

	for words, spoil := range map[string]func(*Config){
		rpctypes.ErrAuthFailed.Error(): func(c *Config) { c.Password = "wrong" },
		"needed together":              func(c *Config) { c.Password = "" },
		"permission denied":            func(c *Config) { c.Prefix = "/other" },
		"unknown authority":            func(c *Config) { c.CAFile = other.CA },
		"no such file":                 func(c *Config) { c.CAFile += ".missing" },
		"must start with https://":     func(c *Config) { c.Endpoints = []string{strings.Replace(server.URL, "https", "http", 1)} },
	} {
		config := sound
		spoil(&config)
		_, err := Dial(t.Context(), config)
		mentions(t, err, words)
	}
	// Versions of etcd differ in how they word this one.
	sound.User, sound.Password = "", ""
	if _, err := Dial(t.Context(), sound); !errors.Is(err, rpctypes.ErrPermissionDenied) && !errors.Is(err, rpctypes.ErrUserEmpty) {
		t.Errorf("without a user: %v", err)
	}
}

func TestDialNamesAnEtcdThatIsDown(t *testing.T) {
	t.Parallel()
	server := etcdtest.New(t)
	server.Stop()
	_, err := Dial(t.Context(), Config{Endpoints: []string{server.URL}})
	mentions(t, err, server.URL)
	mentions(t, err, "connection refused")
}

func TestACauseThatAddsNothingIsNotRepeated(t *testing.T) {
	var failure lastFailure
	failure.Store(new(context.DeadlineExceeded.Error()))
	const want = "cannot use etcd at " + urlA + ": context deadline exceeded"
	if got := failure.explain(Config{Endpoints: []string{urlA}}, context.DeadlineExceeded).Error(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
