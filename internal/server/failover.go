package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/internal/storage/etcd"
)

const (
	// standAgainAfter lets another server have a turn when this one could not load the state.
	standAgainAfter = time.Second
	// handOverAfter bounds how long a leader that is shutting down keeps its place for the requests in flight.
	handOverAfter = time.Second
)

// candidate is a server that leads when it is elected, and is a standby meanwhile.
type candidate struct {
	*server
	etcd    *etcd.Client
	url     string
	standby http.Handler
	elected atomic.Pointer[elected]
}

type elected struct {
	*leadership
	term *etcd.Term
}

func (c *candidate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if e := c.elected.Load(); e != nil && e.term.Leads() {
		e.ServeHTTP(w, r)
	} else {
		c.standby.ServeHTTP(w, r)
	}
}

func (s *server) serveWithFailover(ctx context.Context) (err error) {
	listener, err := s.listen(ctx)
	if err != nil {
		return err
	}
	// Serving closes it too, so this is for the failures before that.
	defer func() { _ = listener.Close() }()
	c := &candidate{server: s, url: cmp.Or(s.settings.AdvertiseURL, s.urlOf(listener))}
	c.etcd, err = s.dialEtcd(ctx, c.url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.etcd.Close()) }()
	if err := s.withBackup(func(backup *os.File) error { return c.etcd.Restore(ctx, backup) }); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	draining, drained := context.WithCancel(context.WithoutCancel(ctx))
	c.standby = handlers.Standby(ctx, s.exporter, s.guard, s.log, c.followLeader(draining), s.transportToLeader())
	campaigned := make(chan error, 1)
	go func() {
		defer cancel()
		campaigned <- c.campaign(ctx, draining.Done())
	}()
	err = s.serveHTTP(ctx, listener, c)
	cancel()
	drained()
	return errors.Join(err, <-campaigned)
}

func (s *server) dialEtcd(ctx context.Context, url string) (*etcd.Client, error) {
	e := &s.settings.Etcd
	config := etcd.Config{Endpoints: e.Endpoints, Prefix: e.Prefix, AdvertiseURL: url, CAFile: e.CA, CertFile: e.Cert, KeyFile: e.Key, User: e.User, Log: s.log}
	if e.PasswordFile != "" {
		password, err := os.ReadFile(e.PasswordFile)
		if err != nil {
			return nil, fmt.Errorf("etcd_password_file: %w", err)
		}
		config.Password = strings.TrimRight(string(password), "\r\n")
	}
	return etcd.Dial(ctx, config)
}

// campaign leads whenever it can, until ctx ends.
func (c *candidate) campaign(ctx context.Context, drained <-chan struct{}) error {
	for ctx.Err() == nil {
		term, err := c.etcd.Campaign(ctx)
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("cannot use etcd: %w", err)
		}
		if err == nil {
			if err := c.serveTerm(ctx, term, drained); err != nil {
				return fmt.Errorf("cannot load the state from etcd: %w. It has been left untouched", err)
			}
		}
	}
	return nil
}

// serveTerm leads until the term or the server ends. It fails only for data that no later term could load either.
func (c *candidate) serveTerm(ctx context.Context, term *etcd.Term, drained <-chan struct{}) error {
	leader, err := c.lead(ctx, term)
	if errors.Is(err, storage.ErrDamaged) || errors.Is(err, storage.ErrNewer) {
		return err
	}
	if err != nil {
		c.log.Error().Err(err).Msg("elected, but cannot load the state; standing down")
		select {
		case <-ctx.Done():
		case <-time.After(standAgainAfter):
		}
		return nil
	}
	c.elected.Store(&elected{leader, term})
	c.log.Info().Msg("leading")
	select {
	case <-term.Lost():
		// Whoever acts on the line must not find metrics that still say otherwise.
		c.exporter.Follow(nil)
		c.log.Warn().Msg("no longer leading")
	case <-ctx.Done():
		// It takes no new requests, so the whole cluster waits for as long as this does.
		select {
		case <-drained:
		case <-time.After(handOverAfter):
		}
	}
	c.elected.Store(nil)
	// Closing a term never fails.
	_ = leader.stop()
	return nil
}
