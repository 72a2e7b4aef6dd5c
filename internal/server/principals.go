package server

import (
	"context"
	"time"

	"github.com/allot/allot/store"
)

// endOrphans kills the commands of the principals that have left the credentials, or have another user now.
func (s *server) endOrphans(ctx context.Context, books *store.Store) error {
	if !s.guard.HasCredentials() {
		return nil
	}
	ended, err := books.EndCommands(ctx, func(who store.Submitter) bool {
		return who.Principal == "" || s.guard.IsPerson(who.Principal, who.User)
	})
	if ended > 0 {
		s.log.Warn().Int("tasks", ended).Msg("ending the commands of principals that were removed")
	}
	return err
}

// followPrincipals calls endOrphans after each change of the credentials, and again while that fails, until ctx ends.
func (s *server) followPrincipals(ctx context.Context, books *store.Store, failed error) {
	for {
		var again <-chan time.Time
		if failed != nil {
			again = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-again:
		case <-s.newCredentials:
		}
		failed = s.endOrphans(ctx, books)
	}
}
