package handlers_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/allot/allot/handlers"
)

// socket is a handler on loopback, with the real clock.
type socket struct {
	*httptest.Server
	t *testing.T
	// closed gets the client's address of each connection that ends.
	closed chan string
}

func listen(t *testing.T, handler http.Handler) *socket {
	s := &socket{httptest.NewUnstartedServer(handler), t, make(chan string, 1000)}
	s.Config.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			s.closed <- c.RemoteAddr().String()
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

// listening starts a server with the framework f.
func listening(t *testing.T, limits handlers.Lowered) (*server, *socket) {
	s := &server{T: t, args: []string{"--allocation_interval=0"}, disk: memory{records: map[string][]byte{}}}
	s.parts.Lower(limits)
	s.open()
	t.Cleanup(func() { must(t, s.books.Close()) })
	s.submitter("f", "eng")
	return s, listen(t, s.handler)
}

// begin returns once the reply's headers have come.
func (s *socket) begin(method, target, body string, headers ...string) *http.Response {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+target, strings.NewReader(body))
	must(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	r.Host = r.Header.Get("Host")
	response, err := s.Client().Do(r)
	must(s.t, err)
	return response
}

func (s *socket) do(method, target, body string, headers ...string) *reply {
	s.t.Helper()
	response := s.begin(method, target, body, headers...)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return &reply{t: s.t, call: method + " " + target, status: response.StatusCode, header: response.Header, body: text}
}

// dial sends the start of a request, and reads nothing.
func (s *socket) dial(start string) *net.TCPConn {
	c, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", s.Listener.Addr().String())
	must(s.t, err)
	s.t.Cleanup(func() { _ = c.Close() })
	_, err = io.WriteString(c, start)
	must(s.t, err)
	return c.(*net.TCPConn)
}

// cutsOff waits until the server has closed a connection.
func (s *socket) cutsOff(c net.Conn) {
	s.t.Helper()
	patience, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	for {
		select {
		case address := <-s.closed:
			if address == c.LocalAddr().String() {
				return
			}
		case <-patience.Done():
			s.t.Fatal("the client is still connected")
		}
	}
}

const slowBody = " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n" + `{"resources": "cpus:1"}`

func TestSlowBodyIsCutOff(t *testing.T) {
	s, socket := listening(t, handlers.Lowered{ReadTimeout: 100 * time.Millisecond})
	// Only the first of these has its body read.
	for target, want := range map[string]string{"/v1/agents": "did not arrive within 100ms", "/v1/allocator/run": "200 OK", "/absent": "404"} {
		c := socket.dial("POST " + target + slowBody)
		socket.cutsOff(c)
		if got, _ := io.ReadAll(c); !strings.Contains(string(got), want) {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
	s.get("/v1/agents").ok(`{"agents": []}`)
}

func TestWaitOutlastsTheTimeForItsBody(t *testing.T) {
	_, socket := listening(t, handlers.Lowered{ReadTimeout: time.Second, WriteTimeout: time.Second})
	started := time.Now()
	socket.do("POST", tasks+"?wait=1500ms", `{"resources": "cpus:1"}`).is(201)
	if took := time.Since(started); took < 1500*time.Millisecond {
		t.Errorf("the wait ended after %v", took)
	}
}

// stallStream opens an event stream, and makes more events than the buffers of its sockets can hold.
func stallStream(s *server, socket *socket) net.Conn {
	c := socket.dial("GET /v1/frameworks/f/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
	must(s.T, c.SetReadBuffer(4096))
	_, err := bufio.NewReader(c).ReadString('\n')
	must(s.T, err)
	body := fmt.Sprintf(`{"resources": "cpus:1", "count": 4000, "labels": {"note": %q}}`, strings.Repeat("x", 4000))
	s.unchecked(s.request("POST", tasks, body)).is(201)
	return c
}

func TestStreamThatIsNotReadIsCutOff(t *testing.T) {
	s, socket := listening(t, handlers.Lowered{WriteTimeout: time.Second})
	socket.cutsOff(stallStream(s, socket))
}

func TestStalledClientsHoldNobodyUp(t *testing.T) {
	// If a call here waited for them, it would never return.
	s, socket := listening(t, handlers.Lowered{ReadTimeout: time.Hour, WriteTimeout: time.Hour})
	stallStream(s, socket)
	for range 20 {
		socket.dial("POST /v1/agents" + slowBody)
	}
	events := socket.begin("GET", "/v1/frameworks/f/events", "")
	defer func() { _ = events.Body.Close() }()
	socket.do("POST", "/v1/agents", `{"resources": "cpus:1"}`).is(201)
	socket.do("POST", tasks, `{"id": "late", "resources": "cpus:1"}`).is(201)
	awaitLine(t, bufio.NewScanner(events.Body), `"id":"late"`)
}

func awaitLine(t *testing.T, lines *bufio.Scanner, text string) {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("the stream ended without %s: %v", text, lines.Err())
}
