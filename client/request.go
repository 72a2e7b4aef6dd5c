package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/api"
)

const (
	// attemptTimeout is above the longest that the server works on a reply.
	attemptTimeout = 45 * time.Second
	// maxPage is the most items that the server puts in one reply.
	maxPage = 10_000
)

var (
	pageSize = strconv.Itoa(maxPage)
	errNoID  = errors.New("an id or a role is empty")
)

type request struct {
	method, path string
	query        url.Values
	body         []byte
	// wait is how long the server may hold its reply.
	wait time.Duration
	// once marks a call whose repeat could do more than the first attempt did.
	once bool
	// recognise, if set, is given a refusal that an earlier attempt may have caused by succeeding.
	recognise func(refusal error) ([]byte, error)
}

// queryOf takes names and values in turn, and leaves out the empty values.
func queryOf(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}

func flag(on bool) string {
	if on {
		return "true"
	}
	return ""
}

func seconds(span time.Duration) string {
	if span <= 0 {
		return ""
	}
	return strconv.FormatFloat(span.Seconds(), 'f', -1, 64)
}

// open returns a response that is a success. The caller closes its body.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	// Without its id, a path could be that of a whole list.
	if strings.Contains(r.path+"/", "//") {
		return nil, errNoID
	}
	target := c.url + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(req)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	// The status says enough if the body is cut short.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return nil, newError(response, body)
}

func (c *Client) attempt(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, r.wait+attemptTimeout)
	defer cancel()
	response, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
}

func fetch[Reply any](ctx context.Context, c *Client, r request) (reply Reply, err error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return reply, err
	}
	err = decode(body, &reply)
	return reply, err
}

func decode[Reply any](body []byte, into *Reply) error {
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the reply is not one of Allot's: %w", err)
	}
	return nil
}

func get[Reply any](ctx context.Context, c *Client, path string, query url.Values) (Reply, error) {
	return fetch[Reply](ctx, c, request{method: http.MethodGet, path: path, query: query})
}

func send[Reply, Body any](ctx context.Context, c *Client, r request, body Body) (reply Reply, err error) {
	r.body, err = json.Marshal(body)
	if err != nil {
		return reply, fmt.Errorf("cannot encode the request: %w", err)
	}
	return fetch[Reply](ctx, c, r)
}

// list gets all the pages of a list. fields points at a page's items and at the cursor of the next.
func list[Page, Item any](ctx context.Context, c *Client, path string, query url.Values, fields func(*Page) (*[]Item, *string)) ([]Item, error) {
	query.Set("limit", pageSize)
	var all []Item
	for {
		body, err := c.do(ctx, request{method: http.MethodGet, path: path, query: query})
		if err != nil {
			return nil, err
		}
		var page Page
		items, next := fields(&page)
		// Items are large, and growing a list of thousands step by step takes four times their memory.
		*items = make([]Item, 0, min(bytes.Count(body, []byte(`{"id":`)), maxPage))
		if err := decode(body, &page); err != nil {
			return nil, err
		}
		if all == nil {
			all = *items
		} else {
			all = append(all, *items...)
		}
		if *next == "" {
			return all, nil
		}
		query.Set("after", *next)
	}
}

func (c *Client) remove(ctx context.Context, path string, query url.Values) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: path, query: query, recognise: func(refusal error) ([]byte, error) {
		if Code(refusal) == api.CodeNotFound {
			return nil, nil
		}
		return nil, refusal
	}})
	return err
}
