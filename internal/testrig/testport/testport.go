// Package testport sets loopback ports aside for the servers that tests start.
package testport

import (
	"net"
	"strconv"
	"testing"
)

// Reserve returns a port of 127.0.0.1 that a server may listen on, and again after a restart.
// Until the test ends the system hands it to nobody else, so no other test's server can answer in its place.
func Reserve(t testing.TB) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(err)
	defer func() { must(listener.Close()) }()
	// An open connection keeps the port in use, yet does not stand in a new listener's way.
	near, err := net.Dial("tcp", listener.Addr().String())
	must(err)
	t.Cleanup(func() { must(near.Close()) })
	far, err := listener.Accept()
	must(err)
	t.Cleanup(func() { must(far.Close()) })
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
