package server

import (
	"context"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/store"
)

// whitelistEvery is how often the file is read. Polling, unlike a watch, sees through renames and links.
const whitelistEvery = time.Second

// whitelistFile keeps the whitelist equal to a file.
type whitelistFile struct {
	log zerolog.Logger

	mu sync.Mutex
	// store is the one in service, or nil.
	store   *store.Store
	path    string
	hosts   store.Whitelist
	failing bool
}

// follow applies the whitelist to the store that is now in service, which may be none.
func (f *whitelistFile) follow(books *store.Store) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.store = books
	f.set(f.hosts)
}

func (f *whitelistFile) set(hosts store.Whitelist) {
	if f.store != nil {
		f.store.SetWhitelist(hosts)
	}
}

func readWhitelist(path string) (store.Whitelist, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(strings.TrimPrefix(path, "file://"))
	if err != nil {
		return nil, err
	}
	hosts := store.Whitelist{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if host := strings.TrimSpace(line); host != "" && !strings.HasPrefix(host, "#") {
			hosts[host] = true
		}
	}
	return hosts, nil
}

// prepare refuses a new path that cannot be read. The old one going missing must not block a reload of the rest.
func (f *whitelistFile) prepare(s *config.Settings) (func(), error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.Whitelist == f.path {
		return f.reread, nil
	}
	hosts, err := readWhitelist(s.Whitelist)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.path, f.hosts, f.failing = s.Whitelist, hosts, false
		f.set(hosts)
	}, err
}

func (f *whitelistFile) reread() {
	f.mu.Lock()
	defer f.mu.Unlock()
	hosts, err := readWhitelist(f.path)
	switch {
	case err != nil && !f.failing:
		f.log.Warn().Err(err).Msg("the whitelist cannot be read; the last list stays in force")
	case err == nil && !maps.Equal(hosts, f.hosts):
		f.hosts = hosts
		f.set(hosts)
		f.log.Info().Int("hostnames", len(hosts)).Msg("the whitelist has changed")
	}
	f.failing = err != nil
}

func (f *whitelistFile) poll(ctx context.Context) {
	for tick := time.Tick(whitelistEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			f.reread()
		}
	}
}
