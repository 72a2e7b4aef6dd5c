package etcd

import (
	"context"
	"slices"
	"testing"

	"github.com/allot/allot/internal/testrig/etcdtest"
)

// followersFirst starts three members, and orders them so that the first is not etcd's own leader.
func followersFirst(t *testing.T) (members []*etcdtest.Server, endpoints []string) {
	members = etcdtest.NewCluster(t, 3)
	status, err := members[0].Client().Status(t.Context(), members[0].URL)
	check(t, err)
	if status.Leader == status.Header.MemberId {
		slices.Reverse(members)
	}
	for _, m := range members {
		endpoints = append(endpoints, m.URL)
	}
	return members, endpoints
}

func TestOneBadMemberOfThreeIsLeftBehind(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*etcdtest.Server){"stopped": (*etcdtest.Server).Stop, "paused": (*etcdtest.Server).Pause} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			members, endpoints := followersFirst(t)
			c := dial(t, nil, Config{Endpoints: endpoints, AdvertiseURL: urlA})
			term := lead(t, c)
			want := model{}.commit(t, term, noise(1, 3, 10))
			first := c.members.present()
			spoil(members[0])
			await(t, first.Done())
			for round := range byte(9) {
				want = want.commit(t, term, noise(round, 3, 10))
			}

			// A server can start meanwhile, and finds the place taken for longer than a lease.
			other := dial(t, nil, Config{Endpoints: endpoints, AdvertiseURL: urlB})
			ctx, cancel := context.WithTimeout(t.Context(), defaultLease)
			defer cancel()
			_, err := other.Campaign(ctx)
			wantError(t, err, context.DeadlineExceeded)
			check(t, term.Close())
			want.want(t, lead(t, other))
		})
	}
}
