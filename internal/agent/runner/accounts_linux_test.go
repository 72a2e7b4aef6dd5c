package runner

import (
	"slices"
	"strings"
	"testing"
)

// Other tests have stand-ins for getent and id. This one has the system's own.
func TestAccountsOfThisSystem(t *testing.T) {
	root, err := (&accounts{runAs: "root"}).of("anyone")
	if err != nil || root.UID != 0 || root.Home == "" || !slices.Contains(root.Groups, root.GID) {
		t.Errorf("root is %+v (%v)", root, err)
	}
	for user, want := range map[string]string{
		"root": "system account", "nobody": "system account", "": "has no user",
		"0": "no account", "--help": "no account", "no-such-account": "no account",
	} {
		if _, err := new(accounts).of(user); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the user %q gets %v, want %q", user, err, want)
		}
	}
}
