package load

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	taskSize = "cpus:1;mem:1024"
	// longWait is how long the server may hold a reply, which is also how long a player may outlast the duration.
	longWait = "wait=500ms"
)

// player is one framework. It has one request in flight, and ends each task as soon as it has it.
type player struct {
	client  *client
	path    string
	submits bool
	rounds  int

	requests, errors, placed int
	firstError               string
	latencies, waits         []time.Duration
}

func (p *player) play(ctx context.Context) {
	steady := context.WithoutCancel(ctx)
	for ; ctx.Err() == nil; p.rounds++ {
		round := p.takeOffers
		if p.submits {
			round = p.submit
		}
		if err := round(steady); err != nil {
			p.errors++
			p.firstError = cmp.Or(p.firstError, err.Error())
			pause(ctx)
		}
	}
}

func (p *player) call(ctx context.Context, method, path, body string) (r reply, err error) {
	started := time.Now()
	err = p.client.call(ctx, method, p.path+path, []byte(body), &r)
	p.requests++
	// A request that asks the server to wait says nothing about its speed.
	if !strings.Contains(path, longWait) {
		p.latencies = append(p.latencies, time.Since(started))
	}
	return r, err
}

// submit submits a few tasks. Those that are not placed in time are asked for again, which the same ids make safe.
func (p *player) submit(ctx context.Context) error {
	const count = 4
	r, err := p.call(ctx, http.MethodPost, "/tasks?"+longWait, fmt.Sprintf(`{"id": "t%d", "count": %d, "resources": %q}`, p.rounds, count, taskSize))
	if err != nil {
		return err
	}
	for _, task := range r.Tasks {
		if task.PlacedAt.IsZero() {
			p.rounds--
			return nil
		}
	}
	for _, task := range r.Tasks {
		p.waits = append(p.waits, task.PlacedAt.Sub(task.SubmittedAt))
		err = cmp.Or(err, p.finish(ctx, task.ID))
	}
	return err
}

// takeOffers launches a task on the first offer, and declines the others.
func (p *player) takeOffers(ctx context.Context) error {
	r, err := p.call(ctx, http.MethodGet, "/offers?limit=1000&"+longWait, "")
	if err != nil || len(r.Offers) == 0 {
		return err
	}
	var ids []string
	for _, offer := range r.Offers {
		ids = append(ids, offer.ID)
	}
	// Lists of strings always encode.
	first, _ := json.Marshal(ids[:1])
	rest, _ := json.Marshal(ids[1:])
	id := fmt.Sprint("t", p.rounds)
	_, err = p.call(ctx, http.MethodPost, "/accept", fmt.Sprintf(`{"offer_ids": %s, "tasks": [{"id": %q, "resources": %q}], "refuse_seconds": 0.05}`, first, id, taskSize))
	if err == nil {
		err = p.finish(ctx, id)
	} else if statusOf(err) == http.StatusConflict {
		// An offer that was taken back for a waiting task is part of the game.
		err = nil
	}
	if err == nil && len(ids) > 1 {
		_, err = p.call(ctx, http.MethodPost, "/decline", fmt.Sprintf(`{"offer_ids": %s, "refuse_seconds": 0.05}`, rest))
	}
	return err
}

func (p *player) finish(ctx context.Context, id string) error {
	p.placed++
	_, err := p.call(ctx, http.MethodPatch, "/tasks/"+id, `{"state": "TASK_FINISHED"}`)
	return err
}
