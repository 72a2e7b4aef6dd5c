package policy

import "strings"

// HostOf returns the form in which hostnames are compared. Case, space around a name and the final dot of DNS name no other machine.
func HostOf(hostname string) string {
	return strings.ToLower(strings.TrimRight(strings.TrimSpace(hostname), "."))
}
