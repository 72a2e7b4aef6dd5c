package testport

import (
	"net"
	"testing"
)

func listenAndClose(t *testing.T, port string) (got string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, got, _ = net.SplitHostPort(listener.Addr().String())
	return got
}

// Linux picks among some 7,000 ports, so about 30 of these draws would hit ports that were merely found free.
func TestAReservedPortIsGivenOnlyToWhoeverNamesIt(t *testing.T) {
	reserved := map[string]bool{}
	for range 100 {
		port := Reserve(t)
		reserved[listenAndClose(t, port)] = true
		listenAndClose(t, port)
	}
	for range 2000 {
		if port := listenAndClose(t, "0"); reserved[port] {
			t.Fatalf("port %s was handed out again", port)
		}
	}
}
