package etcd

import (
	"testing"
	"time"

	"github.com/allot/allot/internal/testrig/etcdtest"
)

func TestEtcdIsRestoredWithinTheLease(t *testing.T) {
	t.Parallel()
	server := etcdtest.New(t)
	// No renewal comes by itself during the test.
	c := dial(t, server, Config{Lease: time.Hour})
	term := lead(t, c)
	kept := model{}.commit(t, term, noise(1, 3, 10))
	loseThreeWrites := func() {
		restore := server.Snapshot()
		for seed := range byte(3) {
			kept.commit(t, term, noise(2+seed, 5, 10))
		}
		restore()
		for _, err := c.get(t.Context(), endKey); err != nil; _, err = c.get(t.Context(), endKey) {
			check(t, t.Context().Err())
		}
	}

	loseThreeWrites()
	wantError(t, term.Commit(t.Context(), noise(5, 6, 10)), errReplaced)
	kept.want(t, term)
	kept = kept.commit(t, term, noise(6, 2, 10))
	term.renew(t.Context(), term.lease)
	if !term.Leads() {
		t.Fatal("the term has ended although it has loaded the records again")
	}

	// A leader with nothing to commit notices too.
	loseThreeWrites()
	term.renew(t.Context(), term.lease)
	if term.Leads() {
		t.Fatal("the term goes on")
	}
	check(t, term.Close())
	kept.want(t, lead(t, c))
}
