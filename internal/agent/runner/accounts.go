package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// rememberFor spares a sweep one lookup for each copy.
	rememberFor   = 10 * time.Second
	lookupTimeout = 30 * time.Second
	nobodyUID     = 65534
)

// errLookup is a lookup that gave no answer, as against the answer that there is no such account.
var errLookup = errors.New("cannot look up the account")

// account is a Unix account that commands run as.
type account struct {
	Name   string   `json:"name"`
	Home   string   `json:"home"`
	UID    uint32   `json:"uid"`
	GID    uint32   `json:"gid"`
	Groups []uint32 `json:"groups"`
}

// credential returns nil without root, where the account is the agent's own.
func (a *account) credential() *syscall.Credential {
	if os.Getuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: a.UID, Gid: a.GID, Groups: a.Groups}
}

// accounts says which account a user's commands run as.
type accounts struct {
	runAs string
	// own is set unless the agent is root, and is then the only account that it can use.
	own *account

	mu    sync.Mutex
	known map[string]account
	since time.Time
}

func newAccounts(runAs string) (*accounts, error) {
	as := &accounts{runAs: runAs}
	if os.Getuid() == 0 {
		if runAs == "" {
			return as, nil
		}
		if _, err := as.of(""); err != nil {
			return nil, fmt.Errorf("--run-as: %w", err)
		}
		return as, nil
	}
	me, err := user.Current()
	if err != nil {
		return nil, fmt.Errorf("cannot tell the agent's own account: %w", err)
	}
	if runAs != "" && runAs != me.Username {
		return nil, fmt.Errorf("--run-as: only root can run commands as %q; this agent's account is %q", runAs, me.Username)
	}
	as.own = &account{Name: me.Username, Home: me.HomeDir, UID: uint32(os.Getuid())}
	return as, nil
}

// onlyUser returns the one user whose commands it takes, or "" if it takes everyone's.
func (as *accounts) onlyUser() string {
	if as.own == nil || as.runAs != "" {
		return ""
	}
	return as.own.Name
}

// sharesOwn reports whether other people's commands run with the agent's rights.
func (as *accounts) sharesOwn() bool {
	if as.runAs == "" {
		return false
	}
	shared, err := as.of("")
	return err == nil && int(shared.UID) == os.Getuid()
}

func (as *accounts) of(user string) (account, error) {
	switch only := as.onlyUser(); {
	case only != "" && user != only:
		return account{}, fmt.Errorf("the agent takes only the commands of the user %q", only)
	case as.own != nil:
		return *as.own, nil
	case as.runAs != "":
		return as.lookUp(as.runAs)
	case user == "":
		return account{}, errors.New("the task has no user to run as; give its framework one, or the agent --run-as")
	}
	found, err := as.lookUp(user)
	if err == nil && (found.UID < firstPersonUID() || found.UID == nobodyUID) {
		return account{}, fmt.Errorf("%q is a system account on this machine, and commands run only as people's, unless the agent has --run-as", user)
	}
	return found, err
}

func (as *accounts) lookUp(name string) (account, error) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if time.Since(as.since) > rememberFor {
		as.known, as.since = map[string]account{}, time.Now()
	}
	if found, ok := as.known[name]; ok {
		return found, nil
	}
	found, err := lookUp(name)
	if err == nil {
		as.known[name] = found
	}
	return found, err
}

// lookUp asks the system's own programs. A static binary's os/user would miss the accounts in LDAP and the like.
func lookUp(name string) (account, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	entry, err := exec.CommandContext(ctx, "getent", "passwd", "--", name).Output()
	fields := strings.Split(strings.TrimSpace(string(entry)), ":")
	// getent takes a number for a uid.
	if isUnknownName(err) || err == nil && (len(fields) < 7 || fields[0] != name) {
		return account{}, fmt.Errorf("there is no account %q on this machine", name)
	}
	var groups []byte
	if err == nil {
		groups, err = exec.CommandContext(ctx, "id", "-G", "--", name).Output()
	}
	var ids []uint32
	if err == nil {
		ids, err = parseIDs(append(fields[2:4:4], strings.Fields(string(groups))...))
	}
	if err != nil {
		return account{}, fmt.Errorf("%w %q: %w", errLookup, name, err)
	}
	return account{Name: name, Home: fields[5], UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}

func isUnknownName(fromGetent error) bool {
	exit, ok := errors.AsType[*exec.ExitError](fromGetent)
	return ok && exit.ExitCode() == 2
}

// probe returns why no account can be looked up, if that is so.
func (as *accounts) probe(ctx context.Context) error {
	if as.own != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	// A name that nobody has is asked of every source, where root would be found in the first.
	if err := exec.CommandContext(ctx, "getent", "passwd", "--", "allot-no-such-account").Run(); err != nil && !isUnknownName(err) {
		return fmt.Errorf("the agent cannot look up accounts with getent: %w", cmp.Or(ctx.Err(), err))
	}
	if err := exec.CommandContext(ctx, "id", "-G").Run(); err != nil {
		return fmt.Errorf("the agent cannot look up groups with id: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

func parseIDs(texts []string) (ids []uint32, err error) {
	for _, text := range texts {
		id, err := strconv.ParseUint(text, 10, 32)
		// To the kernel, the last number means "leave it as it is".
		if err != nil || id == 1<<32-1 {
			return nil, fmt.Errorf("%q is not an id", text)
		}
		ids = append(ids, uint32(id))
	}
	return ids, nil
}

// firstPersonUID returns where the accounts of people begin.
func firstPersonUID() uint32 {
	text, _ := os.ReadFile("/etc/login.defs")
	if match := regexp.MustCompile(`(?m)^\s*UID_MIN\s+(\d+)`).FindSubmatch(text); match != nil {
		if ids, err := parseIDs([]string{string(match[1])}); err == nil {
			return max(ids[0], 1)
		}
	}
	return 1000
}

func ownerOf(info os.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
