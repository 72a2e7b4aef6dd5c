package shipping

import (
	"io"
	"net"
	"strings"
	"sync"
)

// relay passes a machine's connections on to the server.
type relay struct {
	mu     sync.Mutex
	broken bool
	open   []net.Conn
}

// callThrough has the agent reach the server by way of a listener, from its next start.
func (b *box) callThrough(listener net.Listener) *relay {
	r, server := &relay{}, strings.Replace(b.url, "https://localhost", "127.0.0.1", 1)
	b.url = "https://" + listener.Addr().String()
	b.c.t.Cleanup(func() {
		_ = listener.Close()
		r.setBroken(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			r.pass(near, server)
		}
	}()
	return r
}

func (r *relay) pass(near net.Conn, server string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	far, err := net.Dial("tcp", server)
	if err != nil {
		_ = near.Close()
		return
	}
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	if r.broken {
		_, _ = near.Close(), far.Close()
	}
	r.open = append(r.open, near, far)
	go pump(near, far)
	go pump(far, near)
}

// setBroken drops all connections, and while it is set the new ones too.
func (r *relay) setBroken(broken bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		_ = conn.Close()
	}
	r.broken, r.open = broken, nil
}
