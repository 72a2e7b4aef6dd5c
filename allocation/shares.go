package allocation

import (
	"context"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// RoleShare is what a role has, beside what it is due. Amounts cover its subtree.
type RoleShare struct {
	Role      string            `json:"role"`
	Allocated resources.Scalars `json:"allocated"`
	// Due is what it would have if today's running and waiting tasks were placed afresh.
	Due     resources.Scalars `json:"due"`
	Pending resources.Scalars `json:"pending"`
	// DominantShare counts open offers too.
	DominantShare float64 `json:"dominant_share"`
	PastShare     float64 `json:"past_share"`
}

// Shares is all roles at one moment, by name. Callers share it, and must not change it.
type Shares struct {
	AsOf  time.Time
	Roles []RoleShare
}

// Shares returns who is over and who is under. It works on a copy, so no run waits for it.
func (t *Ticker) Shares(ctx context.Context) (*Shares, error) {
	return t.shares.get(ctx, t.store, func(snapshot *store.Snapshot) (*Shares, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
		defer cancel()
		return sharesOf(ctx, snapshot, *t.Options())
	})
}

// settleTime bounds the placing afresh for one answer.
const settleTime = 30 * time.Second

func sharesOf(ctx context.Context, snapshot *store.Snapshot, options Options) (*Shares, error) {
	due, err := settledStandings(ctx, snapshot.Afresh(), options)
	if err != nil {
		return nil, err
	}
	state := snapshot.State()
	census := state.Census()
	shares, shareable := &Shares{AsOf: state.Now().UTC()}, options.Shareable(census.Total)
	for i := range census.Roles {
		r := &census.Roles[i]
		shares.Roles = append(shares.Roles, RoleShare{
			Role: r.Role, Allocated: r.Allocated, Due: due[r.Role].Allocated, Pending: r.Pending,
			DominantShare: DominantShare(new(r.Held()), &shareable, r.EffectiveWeight()),
			PastShare:     DominantShare(&r.Past, &shareable, r.EffectiveWeight()),
		})
	}
	return shares, nil
}
