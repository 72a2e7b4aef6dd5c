package cli

import (
	"crypto/rand"
	"strconv"
	"strings"
)

// newTaskID returns an id that is short enough to type. Its 40 bits make a repeat unlikely among a framework's tasks,
// where the server would take it for a retry.
func newTaskID() string { return strings.ToLower(rand.Text()[:8]) }

// asID returns a name with : for / and _ for each byte that an id cannot have.
// If that could make two names the same, a checksum keeps them apart.
func asID(name string) string {
	id, sum := []byte(name), uint64(0)
	for i, b := range id {
		sum = (sum*257 + uint64(b)) % 4294967291
		if !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@/-", rune(b)) {
			id[i] = '_'
		}
	}
	if string(id) != name {
		id = strconv.AppendUint(append(id, '-'), sum, 10)
	}
	return strings.ReplaceAll(string(id), "/", ":")
}
