package server

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// client calls one server. Its methods end the test on any failure, except for try, which other goroutines may use.
type client struct {
	t    *testing.T
	url  string
	http *http.Client
}

func newClient(t *testing.T, url string) *client {
	transport := &http.Transport{MaxIdleConnsPerHost: 16, DisableCompression: true, ExpectContinueTimeout: patience}
	t.Cleanup(transport.CloseIdleConnections)
	return &client{t, url, &http.Client{Transport: transport, Timeout: patience}}
}

// refusal is a reply whose status is not 2xx.
type refusal struct {
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (r *refusal) Error() string { return fmt.Sprintf("%d %s: %s", r.Status, r.Code, r.Detail) }

// try makes a call such as "POST /v1/agents", and returns the reply's body or a [refusal].
func (c *client) try(call, body string) ([]byte, error) {
	method, path, _ := strings.Cut(call, " ")
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	return c.send(req)
}

func (c *client) send(req *http.Request) ([]byte, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return reply, err
	}
	refused := &refusal{Status: resp.StatusCode}
	if json.Unmarshal(reply, refused) != nil {
		refused.Detail = string(reply)
	}
	return nil, fmt.Errorf("%s %s: %w", req.Method, req.URL.Path, refused)
}

func (c *client) do(call, body string) []byte {
	c.t.Helper()
	reply, err := c.try(call, body)
	check(c.t, err)
	return reply
}

// encode returns a body. The tests' own types always encode.
func encode[T any](body T) string {
	text, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	check(t, json.Unmarshal(text, &value))
	return value
}

func get[T any](c *client, path string) T {
	c.t.Helper()
	return decode[T](c.t, c.do("GET "+path, ""))
}

// list returns every page of /v1/<kind>.
func list[T any](c *client, kind string) (all []T) {
	c.t.Helper()
	for after := ""; ; {
		page := get[map[string]jsontext.Value](c, "/v1/"+kind+"?after="+after)
		all = append(all, decode[[]T](c.t, page[kind])...)
		if page["next"] == nil {
			return all
		}
		after = decode[string](c.t, page["next"])
	}
}

func (c *client) run() {
	c.t.Helper()
	c.do("POST /v1/allocator/run", "")
}

func (c *client) offers(framework string) []offer {
	c.t.Helper()
	return get[offerList](c, "/v1/frameworks/"+framework+"/offers").Offers
}

func (c *client) snapshot() map[string]float64 {
	c.t.Helper()
	return get[map[string]float64](c, "/metrics/snapshot")
}

// events is an open event stream.
type events struct {
	t    *testing.T
	body *bufio.Reader
}

func (c *client) subscribe(framework string) *events {
	c.t.Helper()
	resp, err := c.http.Get(c.url + "/v1/frameworks/" + framework + "/events")
	check(c.t, err)
	c.t.Cleanup(func() { _ = resp.Body.Close() })
	equal(c.t, "status of the stream", resp.StatusCode, http.StatusOK)
	return &events{c.t, bufio.NewReader(resp.Body)}
}

// await returns the data of the next event of the given name.
func (e *events) await(name string) []byte {
	e.t.Helper()
	for found := false; ; {
		line, err := e.body.ReadBytes('\n')
		check(e.t, err)
		if found {
			return bytes.TrimPrefix(line, []byte("data: "))
		}
		found = string(line) == "event: "+name+"\n"
	}
}
