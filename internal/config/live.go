package config

import (
	"fmt"
	"maps"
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
	// read is as last read, without the overrides. inForce has those, and lacks the changes to what nothing follows.
	read      *Settings
	inForce   []Entry
	overrides map[string]string
	followers []follower
}

// NewLive starts from the result of [Load].
func NewLive(s *Settings) *Live {
	return &Live{read: s, inForce: s.entries(), overrides: map[string]string{}}
}

// Follow puts the named settings in force, now and at each reload.
func (l *Live) Follow(prepare Prepare, names ...string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	current, err := l.read.with(l.overrides)
	if err != nil {
		return err
	}
	apply, err := prepare(current)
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

// Reloaded names the settings that a reload has something to say of.
type Reloaded struct {
	// Changed have another value now, and the new value of Ignored takes a restart.
	Changed, Ignored []string
	// Overridden have a value in the file that an override, a flag or a variable hides.
	Overridden []string
}

// Reload reads all sources again, and puts all that can change in force or none of it.
func (l *Live) Reload() (result Reloaded, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	read, err := Load(l.read.args)
	if err != nil {
		return result, err
	}
	next, err := read.with(l.overrides)
	if err != nil {
		return result, err
	}
	result.Changed, result.Ignored, err = l.change(next, l.followers)
	if err != nil {
		return result, err
	}
	l.read, result.Overridden = read, next.overridden()
	return result, nil
}

// Override changes followed settings, and keeps them so whatever a reload finds.
// A nil value ends the override, and the setting goes back to what was last read.
func (l *Live) Override(values map[string]*string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	overrides := maps.Clone(l.overrides)
	for name, text := range values {
		if text == nil {
			delete(overrides, name)
		} else {
			overrides[name] = *text
		}
	}
	next, err := l.read.with(overrides)
	if err != nil {
		return err
	}
	given := slices.Collect(maps.Keys(values))
	unconcerned := func(f follower) bool {
		return !slices.ContainsFunc(f.names, func(name string) bool { return slices.Contains(given, name) })
	}
	if _, _, err := l.change(next, slices.DeleteFunc(slices.Clone(l.followers), unconcerned)); err != nil {
		return err
	}
	l.overrides = overrides
	return nil
}

// with returns a copy that has these values.
func (s *Settings) with(values map[string]string) (*Settings, error) {
	next := new(*s)
	for name, text := range values {
		if err := next.lookup(name).value.Set(text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return next, nil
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
