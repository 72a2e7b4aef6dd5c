package access

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Level is how much a principal may do. Every level may read.
type Level string

// The levels, as the credentials file spells them.
const (
	Read      Level = "read"
	Framework Level = "framework"
	Agent     Level = "agent"
	Admin     Level = "admin"
)

// Principal is a caller. On a server without credentials it is an admin with no name.
type Principal struct {
	Name  string
	Level Level
	// Roles are the roots of the subtrees in which a principal of level [Framework] may register.
	Roles []string
	// User marks the principal as a person, and is given to the frameworks that it registers.
	User string
	// Manages are the tops of the subtrees that it leads.
	Manages []string
	// Agent marks the principal as a machine. It is the id of the one agent that it may act on, and get the commands of.
	Agent string
}

// Owns reports whether the principal may act on what owner registered.
// What was registered without credentials has no owner, and is left to admins.
func (p Principal) Owns(owner string) bool {
	return p.Level == Admin || owner != "" && owner == p.Name
}

// MayUse reports whether the principal may give a role to a framework.
func (p Principal) MayUse(role string) bool {
	return p.Level == Admin || slices.ContainsFunc(p.Roles, func(root string) bool { return resources.InSubtree(role, root) })
}

// IsLead reports whether the principal manages any subtree.
func (p Principal) IsLead() bool { return len(p.Manages) > 0 }

// Leads reports whether a role is in a subtree that the principal manages, tops included.
func (p Principal) Leads(role string) bool {
	return slices.ContainsFunc(p.Manages, func(top string) bool { return resources.InSubtree(role, top) })
}

// TopAbove returns the highest top that the principal manages strictly above a role, or "".
// A lower top would bound nothing, since the principal may change that one's settings.
func (p Principal) TopAbove(role string) (highest string) {
	for _, top := range p.Manages {
		if role != top && resources.InSubtree(role, top) && (highest == "" || len(top) < len(highest)) {
			highest = top
		}
	}
	return highest
}

// Credentials are the principals of a server. They hold digests, so printing them reveals no secret.
type Credentials struct {
	entries []credential
}

type credential struct {
	Principal
	digest [sha256.Size]byte
}

type credentialsFile struct {
	Credentials []Entry `json:"credentials"`
}

// Entry is one principal as the credentials file has it, with its secret.
type Entry struct {
	Principal string   `json:"principal"`
	Secret    string   `json:"secret,omitzero"`
	Access    Level    `json:"access,omitzero"`
	Roles     []string `json:"roles,omitempty"`
	User      string   `json:"user,omitzero"`
	Manages   []string `json:"manages,omitempty"`
	Agent     string   `json:"agent,omitzero"`
}

const (
	credentialsExample = `{"credentials": [{"principal": "etl", "secret": "...", "access": "framework", "roles": ["eng"]}]}`
	maxPrincipalBytes  = 255
)

// ParseCredentials reads a credentials file. Its errors never quote a secret.
func ParseCredentials(text []byte) (*Credentials, error) {
	file, err := parseFile[credentialsFile](text, credentialsExample)
	if err != nil {
		return nil, err
	}
	if len(file.Credentials) == 0 {
		return nil, errors.New("no principal is listed, so nobody could call the server; the form is " + credentialsExample)
	}
	c := &Credentials{}
	for i, entry := range file.Credentials {
		if err := cmp.Or(checkPrincipal(entry.Principal), checkSecret(entry.Secret), entry.checkRights(), c.add(entry)); err != nil {
			return nil, inEntry(i, entry.Principal, err)
		}
	}
	return c, nil
}

func checkPrincipal(name string) error {
	switch {
	case name == "":
		return errors.New("principal is required")
	case len(name) > maxPrincipalBytes:
		return fmt.Errorf("principal is longer than %d bytes", maxPrincipalBytes)
	case strings.Contains(name, ":"):
		return errors.New("principal has a colon, which HTTP Basic cannot carry")
	case !typeable(name):
		return errors.New("principal has an invisible character, or a space at either end")
	}
	return nil
}

func checkSecret(secret string) error {
	switch {
	case secret == "":
		return errors.New("secret is required")
	case !typeable(secret):
		return errors.New("secret has an invisible character, or a space at either end")
	}
	return nil
}

// typeable reports whether text survives a header, and looks like what it is.
func typeable(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (e Entry) checkRights() error {
	switch e.Access {
	case "", Read, Framework:
	case Agent, Admin:
		if len(e.Roles) > 0 {
			return fmt.Errorf("roles would not restrict %s access; remove them, or set access to framework", e.Access)
		}
	default:
		return errors.New("access must be read, framework, agent or admin")
	}
	if e.Access == Admin && len(e.Manages) > 0 {
		return errors.New("manages would not restrict admin access; remove it, or set access to read or framework")
	}
	if err := store.CheckUser(e.User); err != nil {
		return fmt.Errorf("user: %w", err)
	}
	return cmp.Or(e.checkAgent(), checkRoles("roles", e.Roles), checkRoles("manages", e.Manages))
}

func (e Entry) checkAgent() error {
	if e.Agent == "" {
		return nil
	}
	if e.Access != Agent {
		return errors.New("agent is for a machine; remove it, or set access to agent")
	}
	if err := store.CheckID(e.Agent); err != nil {
		return fmt.Errorf("agent: %w", err)
	}
	return nil
}

func checkRoles(field string, roles []string) error {
	for _, role := range roles {
		if err := store.CheckRole(role); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

func (c *Credentials) add(e Entry) error {
	added := credential{Principal{e.Principal, cmp.Or(e.Access, Read), e.Roles, e.User, e.Manages, e.Agent}, sha256.Sum256([]byte(e.Secret))}
	if added.Level == Framework && len(added.Roles) == 0 {
		added.Roles = []string{"*"}
	}
	for i, other := range c.entries {
		if other.Name == added.Name {
			return fmt.Errorf("entry %d has the same principal", i+1)
		}
		if added.Agent != "" && other.Agent == added.Agent {
			return fmt.Errorf("entry %d has the same agent, and a machine has one principal", i+1)
		}
		if other.digest == added.digest {
			return fmt.Errorf("entry %d has the same secret, and a bearer token must name one principal", i+1)
		}
	}
	c.entries = append(c.entries, added)
	return nil
}

func (c *Credentials) has(match func(Principal) bool) bool {
	return slices.ContainsFunc(c.entries, func(e credential) bool { return match(e.Principal) })
}

// holderOf finds the principal that has a secret. Digests hide the lengths, and
// every entry is compared, so the time taken says nothing about any secret.
func (c *Credentials) holderOf(secret string) (Principal, bool) {
	digest, found := sha256.Sum256([]byte(secret)), -1
	for i := range c.entries {
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], c.entries[i].digest[:]), i, found)
	}
	if found < 0 {
		return Principal{}, false
	}
	return c.entries[found].Principal, true
}
