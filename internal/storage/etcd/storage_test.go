package etcd

import (
	"errors"
	"fmt"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/internal/testrig/etcdtest"
)

// stored returns the bytes that etcd holds in a folder.
func stored(t *testing.T, c *Client, folder string) (size int) {
	t.Helper()
	reply, err := c.etcd.Get(t.Context(), c.key(folder), clientv3.WithPrefix())
	check(t, err)
	for _, kv := range reply.Kvs {
		size += len(kv.Value)
	}
	return size
}

func TestAUsualBatchIsOneRoundTrip(t *testing.T) {
	c := dial(t, etcdtest.New(t), Config{})
	wire, term := tap(c), lead(t, c)
	model{}.want(t, term)
	before := wire.sent
	check(t, term.Commit(t.Context(), noise(1, 500, 600)))
	if trips := wire.sent - before; trips != 1 {
		t.Errorf("%d round trips", trips)
	}
}

// The batch takes 5 transactions, and the snapshot that it sets off another 5.
func TestDeathAtAnyPointLeavesAllOrNothing(t *testing.T) {
	server := etcdtest.New(t)
	const steps, size = 5, 2_400_000
	for passing := range 2*steps + 1 {
		t.Run(fmt.Sprint(passing), func(t *testing.T) {
			c := dial(t, server, Config{Prefix: t.Name()})
			wire, term, batch := tap(c), lead(t, c), noise(2, 100, size/100)
			want := model{}.commit(t, term, noise(1, 100, size/100))
			wire.cutAfter(passing)
			if passing < steps {
				wantError(t, term.Commit(t.Context(), batch), errCut)
			} else {
				want = want.commit(t, term, batch)
			}
			term.writer.snapshot.Wait()
			check(t, term.Close())
			if cut := len(wire.mend()) > 0; cut != (passing < 2*steps) {
				t.Fatalf("cut: %v", cut)
			}
			term = lead(t, c)
			want.want(t, term)
			copies := 1
			if passing >= steps && passing < 2*steps {
				copies = 2
			}
			if got := stored(t, c, ""); got > copies*size+10_000 {
				t.Errorf("%d bytes are stored, so something unfinished was kept", got)
			}
			want = want.commit(t, term, noise(3, 1, 10))
			check(t, term.Close())
			want.want(t, lead(t, c))
		})
	}
}

func TestACommitOfUnknownOutcomeIsSettledByLoad(t *testing.T) {
	c := dial(t, etcdtest.New(t), Config{})
	wire, term := tap(c), lead(t, c)
	want := model{}.commit(t, term, noise(1, 3, 10))
	inFlight := func(batch []storage.Entry) []clientv3.Op {
		wire.cutAfter(0)
		wantError(t, term.Commit(t.Context(), batch), errCut)
		return wire.mend()
	}

	early := noise(2, 4, 10)
	wire.deliver(t, inFlight(early))
	want = want.with(early)
	want.want(t, term)

	late := inFlight(noise(3, 5, 10))
	want.want(t, term)
	wire.deliver(t, late)
	check(t, term.Close())
	want.want(t, lead(t, c))
}

func TestStoredDataIsBounded(t *testing.T) {
	// etcd refuses writes past its quota, and 100 MB is written.
	c := dial(t, etcdtest.New(t, fmt.Sprint("--quota-backend-bytes=", 64<<20), "--backend-batch-limit=10"), Config{})
	term, want := lead(t, c), model{}
	for round := range byte(250) {
		want = want.commit(t, term, noise(round, 10, 40_000))
	}
	check(t, term.Close())
	want.want(t, lead(t, c))
	if got := stored(t, c, ""); got > 3*minLogWeight {
		t.Errorf("%d bytes are stored", got)
	}
}

func TestAFullEtcdRefusesWritesAndStillReads(t *testing.T) {
	const quota = 2 << 20
	server := etcdtest.New(t, fmt.Sprint("--quota-backend-bytes=", quota), "--backend-batch-limit=1")
	c := dial(t, server, Config{})
	term, want := lead(t, c), model{}
	var err error
	// The batches are alike, so it does not matter whether the one that is refused has landed.
	batch := noise(1, 1, quota/20)
	for round := 0; err == nil && round < 30; round++ {
		err = term.Commit(t.Context(), batch)
	}
	wantError(t, err, rpctypes.ErrNoSpace)
	want = want.with(batch)
	want.want(t, term)
	wantError(t, term.Commit(t.Context(), noise(2, 1, 10)), rpctypes.ErrNoSpace)
	want.want(t, term)
}

func TestForeignContentIsRefused(t *testing.T) {
	server := etcdtest.New(t)
	for name, change := range map[string]func(*Client) clientv3.Op{
		"no format":       func(c *Client) clientv3.Op { return clientv3.OpDelete(c.key(formatKey)) },
		"no base":         func(c *Client) clientv3.Op { return clientv3.OpDelete(c.key(baseKey)) },
		"no end":          func(c *Client) clientv3.Op { return clientv3.OpDelete(c.key(endKey)) },
		"a lost chunk":    func(c *Client) clientv3.Op { return clientv3.OpDelete(c.key(numbered(logFolder, 0))) },
		"a changed chunk": func(c *Client) clientv3.Op { return clientv3.OpPut(c.key(numbered(logFolder, 1)), "sum!\x01a\x01") },
		"half a batch":    func(c *Client) clientv3.Op { return clientv3.OpPut(c.key(endKey), "1") },
	} {
		t.Run(name, func(t *testing.T) {
			c := dial(t, server, Config{Prefix: name})
			term := lead(t, c)
			model{}.commit(t, term, noise(1, 1, chunkBytes))
			check(t, term.Close())
			_, err := c.do(t.Context(), change(c))
			check(t, err)
			before := stored(t, c, "")
			err = lead(t, c).Commit(t.Context(), noise(2, 1, 10))
			wantError(t, err, storage.ErrDamaged)
			mentions(t, err, "restore a backup")
			if stored(t, c, "") != before {
				t.Error("the data has changed")
			}
		})
	}
	t.Run("a newer format", func(t *testing.T) {
		c := dial(t, server, Config{})
		_, err := c.etcd.Put(t.Context(), "/allot/format", fmt.Sprint(storage.Format+1))
		check(t, err)
		_, err = c.Campaign(t.Context())
		wantError(t, err, storage.ErrNewer)
		_, err = Dial(t.Context(), Config{Endpoints: []string{server.URL}})
		wantError(t, err, storage.ErrNewer)
	})
}

func TestAnEarlierFormatIsRaisedByTheFirstCommit(t *testing.T) {
	t.Parallel()
	c := dial(t, etcdtest.New(t), Config{})
	wire := tap(c)
	wantMark := func(want string) {
		t.Helper()
		found, err := c.get(t.Context(), formatKey)
		check(t, err)
		if got := string(found.Kvs[0].Value); got != want {
			t.Fatalf("got format %s, want %s", got, want)
		}
	}
	term := lead(t, c)
	records := model{}.commit(t, term, noise(1, 10, 100))
	check(t, term.Close())
	_, err := c.etcd.Put(t.Context(), c.key(formatKey), "1")
	check(t, err)

	term = lead(t, c)
	records.want(t, term)
	wantMark("1")
	// The first chunk lands, and the one that would make it count does not.
	wire.cutAfter(1)
	wantError(t, term.Commit(t.Context(), noise(2, 1, chunkBytes)), errCut)
	wire.mend()
	wantMark("1")
	records = records.commit(t, term, noise(3, 2, 100))
	wantMark(storage.Mark())
	check(t, term.Close())
	records.want(t, lead(t, c))
}

func BenchmarkLoad(b *testing.B) {
	c, err := Dial(b.Context(), Config{Endpoints: []string{etcdtest.New(b).URL}})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close() //nolint:errcheck // Nothing depends on it.
	takeOver := func(batch []storage.Entry) {
		term, err := c.Campaign(b.Context())
		if err == nil {
			err = errors.Join(term.Commit(b.Context(), batch), term.Close())
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	takeOver(noise(1, 100_000, 600))
	for b.Loop() {
		takeOver(nil)
	}
}
