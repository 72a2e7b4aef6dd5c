package store

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/allot/allot/internal/resources"
)

const (
	// defaultRole is the role of a framework that names none.
	defaultRole = "*"

	// MaxPairs bounds the labels of a task and the attributes of an agent.
	MaxPairs = 128

	maxNameBytes  = 255
	maxRoleDepth  = 32
	maxRoleBytes  = 1024
	maxValueBytes = 4096
)

// CheckID reports why id cannot name an agent, a framework or a task.
func CheckID(id string) error {
	allowed := func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._:@-", r))
	}
	switch {
	case id == "" || len(id) > maxNameBytes:
		return fmt.Errorf("an id has 1 to %d characters", maxNameBytes)
	case strings.TrimFunc(id, allowed) != "":
		return fmt.Errorf("%q is not an id: use letters, digits and ._:@-", id)
	case strings.Trim(id, ".") == "":
		return errors.New("an id cannot be dots alone")
	}
	return nil
}

// CheckRole reports why name cannot name a role.
func CheckRole(name string) error {
	switch {
	case name == defaultRole:
		return nil
	case name == "" || len(name) > maxRoleBytes:
		return fmt.Errorf("a role has 1 to %d bytes", maxRoleBytes)
	case strings.Count(name, "/") >= maxRoleDepth:
		return fmt.Errorf("a role is at most %d levels deep", maxRoleDepth)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsSpace) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the role %q contains a space or a control character", name)
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "":
			return fmt.Errorf("the role %q has a leading, trailing or doubled slash", name)
		case part == "." || part == ".." || part == defaultRole || part[0] == '-':
			return fmt.Errorf("the role %q has the part %q; no part may be ., .. or *, or start with -", name, part)
		}
	}
	return nil
}

// checkReservable reports why nothing can be reserved to a role.
func checkReservable(name string) error {
	if name == defaultRole {
		return errors.New(`nothing can be reserved to the role "*"`)
	}
	return CheckRole(name)
}

func checkReservations(r *resources.Resources) error {
	for _, part := range r.Reserved {
		if err := checkReservable(part.Role); err != nil {
			return err
		}
	}
	return nil
}

// checkPairs bounds labels and attributes.
func checkPairs(pairs map[string]string) error {
	if len(pairs) > MaxPairs {
		return fmt.Errorf("has %d entries, and the limit is %d", len(pairs), MaxPairs)
	}
	for key, value := range pairs {
		if key == "" || len(key) > maxNameBytes || len(value) > maxValueBytes {
			return fmt.Errorf("a key has 1 to %d bytes, and a value at most %d", maxNameBytes, maxValueBytes)
		}
	}
	return nil
}

func checkName(name string) error {
	if len(name) > maxNameBytes {
		return fmt.Errorf("has %d bytes, and the limit is %d", len(name), maxNameBytes)
	}
	return nil
}
