package load

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

const (
	// worthOffering keeps away offers that no task would fit.
	worthOffering = "cpus:1;mem:1024"
	// longWait is how long the server may hold a reply, which is also how long a player may outlast the duration.
	longWait = 500 * time.Millisecond
)

var taskSize = api.Resources{"cpus": "1", "mem": "1024"}

// player is one framework. It has one request in flight, and ends each task as soon as it has it.
type player struct {
	client  *client.Client
	id      string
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

// timed counts a request that has just returned. One that asks the server to wait says nothing about its speed, and is only counted.
func (p *player) timed(started time.Time) {
	p.requests++
	p.latencies = append(p.latencies, time.Since(started))
}

func (p *player) task() api.TaskSpec {
	return api.TaskSpec{ID: fmt.Sprint("t", p.rounds), Resources: taskSize}
}

// submit submits a few tasks. Those that are not placed in time are asked for again, which the same ids make safe.
func (p *player) submit(ctx context.Context) error {
	const count = 4
	p.requests++
	tasks, err := p.client.Submit(ctx, p.id, api.Submission{TaskSpec: p.task(), Count: count}, longWait)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if task.PlacedAt.IsZero() {
			p.rounds--
			return nil
		}
	}
	for _, task := range tasks {
		p.waits = append(p.waits, task.PlacedAt.Sub(task.SubmittedAt))
		err = cmp.Or(err, p.finish(ctx, task.ID))
	}
	return err
}

// takeOffers launches a task on the first offer, and declines the others.
func (p *player) takeOffers(ctx context.Context) error {
	p.requests++
	offers, err := p.client.Offers(ctx, p.id, longWait)
	if err != nil || len(offers) == 0 {
		return err
	}
	var ids []string
	for _, offer := range offers {
		ids = append(ids, offer.ID)
	}
	task, refuse, started := p.task(), api.Seconds(0.05), time.Now()
	_, err = p.client.Accept(ctx, p.id, api.Accept{OfferIDs: ids[:1], Tasks: []api.TaskSpec{task}, Refuse: &refuse})
	p.timed(started)
	if err == nil {
		err = p.finish(ctx, task.ID)
	} else if code := client.Code(err); code == api.CodeOfferGone || code == api.CodeConflict {
		// An offer that was taken back for a waiting task is part of the game.
		err = nil
	}
	if err != nil || len(ids) == 1 {
		return err
	}
	defer p.timed(time.Now())
	return p.client.Decline(ctx, p.id, api.Decline{OfferIDs: ids[1:], Refuse: &refuse})
}

func (p *player) finish(ctx context.Context, id string) error {
	p.placed++
	defer p.timed(time.Now())
	_, err := p.client.UpdateTask(ctx, p.id, id, api.TaskPatch{State: api.TaskFinished})
	return err
}
