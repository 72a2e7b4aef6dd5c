//go:build !linux

package supervise

import "errors"

type family struct{}

func adopt() (family, error) {
	return family{}, errors.New("commands can be supervised only on Linux")
}

func (family) empty() bool { return true }
func (family) terminate()  {}
func (family) kill()       {}

func reapSome(int) (exit Exit, found, others bool) { return Exit{}, false, false }

// MemoryOver never finds a command over its limit.
func (*Process) MemoryOver(int64) int64 { return 0 }

// KillOrphans has nothing to kill.
func KillOrphans(string, Session) {}

func sessionLedBy(int) Session { return Session{} }
