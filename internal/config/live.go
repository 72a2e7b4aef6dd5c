package config

import (
	"fmt"
	"slices"
	"sync"
)

// Prepare does all that can fail about putting settings in force, such as reading
// the files that they name. What it returns does the rest, once nothing has failed.
type Prepare func(*Settings) (apply func(), err error)

// Applying is a [Prepare] for what cannot fail.
func Applying(apply func(*Settings)) Prepare {
	return func(s *Settings) (func(), error) { return func() { apply(s) }, nil }
}

type follower struct {
	names   []string
	prepare Prepare
}

// Live is the settings of a running server. Those that something follows can change.
type Live struct {
	mu sync.Mutex
	// latest is as last read, with the overrides. inForce lacks its changes to what nothing follows.
	latest    *Settings
	inForce   []Entry
	overrides map[string]string
	followers []follower
}

// NewLive starts from the result of [Load].
func NewLive(s *Settings) *Live {
	return &Live{latest: s, inForce: s.entries(), overrides: map[string]string{}}
}

// Follow puts the named settings in force, now and at each reload.
func (l *Live) Follow(prepare Prepare, names ...string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	apply, err := prepare(l.latest)
	if err != nil {
		return fmt.Errorf("%s: %w", names[0], err)
	}
	apply()
	l.followers = append(l.followers, follower{names, prepare})
	return nil
}

// InForce lists the settings as they now apply.
func (l *Live) InForce() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.inForce)
}

// Reload reads all sources again, and puts all that can change in force or none of it.
// It names the settings that it changed, and those whose change takes a restart.
func (l *Live) Reload() (changed, ignored []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next, err := Load(l.latest.args)
	if err == nil {
		err = next.set(l.overrides)
	}
	if err != nil {
		return nil, nil, err
	}
	return l.change(next, l.followers)
}

// Override changes followed settings, and keeps them so whatever a reload finds.
func (l *Live) Override(values map[string]string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := new(*l.latest)
	if err := next.set(values); err != nil {
		return err
	}
	unconcerned := func(f follower) bool {
		return !slices.ContainsFunc(f.names, func(name string) bool { return values[name] != "" })
	}
	if _, _, err := l.change(next, slices.DeleteFunc(slices.Clone(l.followers), unconcerned)); err != nil {
		return err
	}
	for name, text := range values {
		l.overrides[name] = text
	}
	return nil
}

func (s *Settings) set(values map[string]string) error {
	for name, text := range values {
		if err := s.lookup(name).value.Set(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (l *Live) change(next *Settings, followers []follower) (changed, ignored []string, err error) {
	var followed []string
	applies := make([]func(), len(followers))
	for i, f := range followers {
		applies[i], err = f.prepare(next)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", f.names[0], err)
		}
		followed = append(followed, f.names...)
	}
	for _, apply := range applies {
		apply()
	}
	l.latest = next
	for i, entry := range next.entries() {
		switch {
		case entry == l.inForce[i]:
		case slices.Contains(followed, entry.Name):
			l.inForce[i] = entry
			changed = append(changed, entry.Name)
		default:
			ignored = append(ignored, entry.Name)
		}
	}
	return changed, ignored, nil
}
