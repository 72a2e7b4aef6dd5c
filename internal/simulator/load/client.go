package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

type agent struct {
	ID         string            `json:"id"`
	Resources  string            `json:"resources"`
	Reserved   map[string]string `json:"reserved"`
	Attributes map[string]string `json:"attributes"`
}

type framework struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	Mode        string       `json:"mode"`
	Roles       []string     `json:"roles"`
	Constraints []constraint `json:"constraints"`
	// Minimum keeps away offers that no task would fit.
	Minimum string `json:"min_allocatable_resources"`
}

type constraint struct {
	Attribute string   `json:"attribute"`
	Op        string   `json:"op"`
	Values    []string `json:"values"`
}

// reply has the fields that players read, of all the replies that they get.
type reply struct {
	Offers []struct {
		ID string `json:"id"`
	} `json:"offers"`
	Tasks []struct {
		ID          string    `json:"id"`
		SubmittedAt time.Time `json:"submitted_at"`
		PlacedAt    time.Time `json:"placed_at"`
	} `json:"tasks"`
}

// refusal is a reply whose status is not a success.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// isRefusal reports whether a request is known to have changed nothing.
func isRefusal(err error) bool { return statusOf(err)/100 == 4 }

type client struct {
	http       *http.Client
	url, token string
}

func newClient(options Options) (*client, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--url must be the server's address, such as http://localhost:5050")
	}
	const timeout, spareConnections = 15 * time.Second, 32
	return &client{url: strings.TrimRight(options.URL, "/"), token: options.Token, http: &http.Client{
		Timeout: timeout, Transport: &http.Transport{MaxIdleConnsPerHost: options.Frameworks + spareConnections},
		// Load goes to the address that was given, and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func post[T []agent | framework](ctx context.Context, c *client, path string, body T) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodPost, path, data, nil)
}

func (c *client) call(ctx context.Context, method, path string, body []byte, into *reply) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		var problem struct {
			Detail string `json:"detail"`
		}
		// A reply from something other than Allot has no detail.
		_ = json.Unmarshal(data, &problem)
		return &refusal{response.StatusCode, fmt.Sprintf("%s %s: status %d %.300q", method, path, response.StatusCode, problem.Detail)}
	}
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(data, into)
}
