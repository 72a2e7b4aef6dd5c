// Package load plays agents and frameworks against a running server, and measures its replies.
//
// It keeps to itself: its agents are reserved to a role of its own, and its
// frameworks are constrained to those agents.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rs/xid"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// Options say how much load to make.
type Options struct {
	URL, Token         string
	Agents, Frameworks int
	Duration           time.Duration
	// Progress, if it is set, is told how much of the duration has passed.
	Progress func(done, total int)
}

// Result is what was measured while the frameworks played.
type Result struct {
	Requests          int         `json:"requests"`
	Errors            int         `json:"errors"`
	Placed            int         `json:"placed"`
	RequestsPerSecond float64     `json:"requests_per_second"`
	PlacedPerSecond   float64     `json:"placed_per_second"`
	Latency           Percentiles `json:"latency_ms"`
	Wait              Percentiles `json:"wait_ms"`
	FirstError        string      `json:"first_error,omitempty"`
}

// Percentiles are in milliseconds.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
}

// run is one use of a server. name is its role, and the start of all its ids.
type run struct {
	Options
	client *client.Client
	name   string
	// added removes, each, something that may have been registered.
	added []removal
}

type removal func(context.Context) error

func newClient(options Options) (*client.Client, error) {
	const timeout, spareConnections = 15 * time.Second, 32
	// A retry would hide the errors that are to be counted, and a proxy would take load that is not meant for it.
	c, err := client.New(client.Config{URL: options.URL, Token: options.Token, RetryFor: -1, Transport: &http.Transport{
		ResponseHeaderTimeout: timeout, TLSHandshakeTimeout: timeout, DialContext: (&net.Dialer{Timeout: timeout}).DialContext,
		MaxIdleConnsPerHost: options.Frameworks + spareConnections,
	}})
	if err != nil {
		return nil, fmt.Errorf("--url or the token: %w", err)
	}
	return c, nil
}

// isRefusal reports whether a request is known to have changed nothing.
func isRefusal(err error) bool {
	e, ok := errors.AsType[*client.Error](err)
	return ok && e.Status/100 == 4
}

// Run plays until the duration is over or ctx ends, and then removes what it added.
func Run(ctx context.Context, options Options) (result *Result, err error) {
	c, err := newClient(options)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if err := c.Ready(ctx); err != nil {
		return nil, err
	}
	r := &run{Options: options, client: c, name: "load-" + xid.New().String()}
	// A request that is cut short may still take effect after the cleaning up, so none is.
	steady := context.WithoutCancel(ctx)
	players, err := r.register(steady)
	if err == nil {
		result = r.play(ctx, players)
	}
	return result, cmp.Or(err, r.cleanUp(steady))
}

func (r *run) register(ctx context.Context) (players []*player, err error) {
	const perRequest = 500
	size := api.Resources{"cpus": "16", "mem": "65536"}
	agents := make([]api.AgentSpec, r.Agents)
	for i := range agents {
		agents[i] = api.AgentSpec{
			ID: r.name + "-" + strconv.Itoa(i), Resources: size,
			Reserved: map[string]api.Resources{r.name: size}, Attributes: map[string]string{"load": r.name},
		}
	}
	for some := range slices.Chunk(agents, perRequest) {
		_, err := r.client.AddAgents(ctx, some...)
		for i := 0; i < len(some) && !isRefusal(err); i++ {
			r.added = append(r.added, func(ctx context.Context) error { return r.client.RemoveAgent(ctx, some[i].ID) })
		}
		if err != nil {
			return nil, fmt.Errorf("cannot register agents: %w", err)
		}
	}
	for i := range r.Frameworks {
		id, mode := r.name+"-"+strconv.Itoa(i), []api.Mode{api.ModeTasks, api.ModeOffers}[i%2]
		players = append(players, &player{client: r.client, id: id, submits: mode == api.ModeTasks})
		r.added = append(r.added, func(ctx context.Context) error { return r.client.RemoveFramework(ctx, id) })
		if _, err := r.client.AddFramework(ctx, api.FrameworkSpec{
			ID: id, Name: id, Mode: mode, Roles: []string{r.name + "/" + strconv.Itoa(i)},
			Constraints: []api.Constraint{{Attribute: "load", Op: "in", Values: []string{r.name}}}, MinAllocatable: worthOffering,
		}); err != nil {
			return nil, fmt.Errorf("cannot register a framework: %w", err)
		}
	}
	return players, nil
}

func (r *run) play(ctx context.Context, players []*player) *Result {
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, r.Duration)
	defer cancel()
	var playing sync.WaitGroup
	for _, p := range players {
		playing.Go(func() { p.play(ctx) })
	}
	for ; ctx.Err() == nil && r.Progress != nil; pause(ctx) {
		r.Progress(int(time.Since(started)/time.Millisecond), int(r.Duration/time.Millisecond))
	}
	playing.Wait()
	return measure(players, time.Since(started))
}

func measure(players []*player, took time.Duration) *Result {
	res := &Result{}
	var latencies, waits []time.Duration
	for _, p := range players {
		res.Requests += p.requests
		res.Errors += p.errors
		res.Placed += p.placed
		res.FirstError = cmp.Or(res.FirstError, p.firstError)
		latencies = append(latencies, p.latencies...)
		waits = append(waits, p.waits...)
	}
	perSecond := func(n int) float64 { return math.Round(10*float64(n)/took.Seconds()) / 10 }
	res.RequestsPerSecond, res.PlacedPerSecond = perSecond(res.Requests), perSecond(res.Placed)
	res.Latency, res.Wait = percentiles(latencies), percentiles(waits)
	return res
}

func percentiles(spans []time.Duration) Percentiles {
	if len(spans) == 0 {
		return Percentiles{}
	}
	slices.Sort(spans)
	at := func(percent int) float64 { return float64(spans[(len(spans)*percent+99)/100-1].Microseconds()) / 1000 }
	return Percentiles{at(50), at(99)}
}

// cleanUp removes the frameworks and then the agents, several at a time so that they share commits.
func (r *run) cleanUp(ctx context.Context) error {
	const atOnce = 32
	slices.Reverse(r.added)
	for removals := range slices.Chunk(r.added, atOnce) {
		var removing sync.WaitGroup
		errs := make([]error, len(removals))
		for i, remove := range removals {
			removing.Go(func() { errs[i] = remove.insist(ctx) })
		}
		removing.Wait()
		if err := cmp.Or(errs...); err != nil {
			return fmt.Errorf("cannot clean up, so delete the frameworks and agents whose ids start with %s: %w", r.name, err)
		}
	}
	return nil
}

func (remove removal) insist(ctx context.Context) (err error) {
	const attempts = 10
	for range attempts {
		err = remove(ctx)
		if err == nil || client.Code(err) == api.CodeNotFound {
			return nil
		}
		pause(ctx)
	}
	return err
}

// pause keeps a client from hammering a server that fails.
func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(200 * time.Millisecond):
	}
}
