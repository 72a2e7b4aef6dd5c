package runner

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// line is the calls of one registration.
type line struct {
	*Runner
	client *client.Client
	agent  string
	// interval is the longest time between two calls, which are the machine's heartbeat.
	interval time.Duration
}

// Serve runs what the server places on an agent. It rides out outages, and returns when ctx ends or when the
// server says that this machine is not that agent.
func (r *Runner) Serve(ctx context.Context, c *client.Client, agentID string, interval time.Duration) error {
	l := &line{r, c, agentID, interval}
	ctx, cancel := context.WithCancel(ctx)
	var calls sync.WaitGroup
	defer calls.Wait()
	defer cancel()
	// News goes by a call of its own, since to cut the waiting one short would cost its connection.
	calls.Go(func() { l.sendNews(ctx) })
	// Only this loop acts on replies, so none can overtake a later one.
	for away := false; ; {
		work, err := l.call(ctx, interval)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isRefusal(err):
			return err
		case err != nil:
			if !away {
				r.config.Log.Warn().Err(err).Msg("cannot reach the server; commands run on")
			}
			pause(ctx, min(interval, time.Second))
		case away:
			r.config.Log.Info().Msg("the server is back")
		}
		if away = err != nil; away {
			continue
		}
		r.act(work)
		for _, read := range work.Reads {
			r.setReading(read.ID, true)
			// A file system that hangs must not hold up the agent's end or its next registration, so nothing waits for this.
			go l.answer(ctx, read)
		}
	}
}

func isRefusal(err error) bool {
	e, ok := errors.AsType[*client.Error](err)
	// Without a code it is from something in between, such as a proxy.
	return ok && e.Code != "" && (e.Status == http.StatusForbidden || e.Status == http.StatusNotFound || e.Status == http.StatusConflict)
}

func (l *line) call(ctx context.Context, wait time.Duration) (api.Work, error) {
	// A connection that has gone dead must be given up before the machine counts as silent.
	ctx, cancel := context.WithTimeout(ctx, wait+max(l.interval, time.Second))
	defer cancel()
	return l.client.Work(ctx, l.agent, l.report(), wait)
}

func (l *line) sendNews(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.news:
		}
		if _, err := l.call(ctx, 0); err != nil {
			pause(ctx, min(l.interval, time.Second))
			notify(l.news)
		}
	}
}

// report returns all that the server is not known to have heard.
func (r *Runner) report() api.WorkReport {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := api.WorkReport{Instance: r.instance, Seen: r.seen, Reading: slices.Collect(maps.Keys(r.reading))}
	for _, a := range r.attempts {
		switch {
		case a.stray:
			report.Strays++
		case a.report.State.Ended(), a.report.State == api.TaskRunning && !a.knownToRun:
			report.Attempts = append(report.Attempts, a.report)
		case a.listed != nil && a.listed.Launch != nil:
			report.Starting = append(report.Starting, a.report.Key)
		}
	}
	return report
}

// act starts what is new in the server's list, and stops what is to be killed or is no longer there.
func (r *Runner) act(work api.Work) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = work.Version
	listed := make(map[string]bool, len(work.Assignments))
	for _, as := range work.Assignments {
		listed[as.Key] = true
		a := r.attempts[as.Key]
		if as.State == api.TaskStaging && as.Launch == nil {
			if a == nil || a.listed == nil {
				// The reply had no room for its launch. Having seen no version, the next call is answered at once.
				r.seen = ""
			}
			continue
		}
		if a == nil {
			a = r.begin(as)
		}
		a.listed, a.stray, a.knownToRun = &as, false, as.State != api.TaskStaging
		if as.State == api.TaskKilling {
			a.stop(as.Grace.Duration())
		}
	}
	for key, a := range r.attempts {
		switch {
		case listed[key]:
		case a.report.State.Ended():
			r.forget(a)
		default:
			a.stray = true
			a.stop(strayGrace)
		}
	}
}

func (r *Runner) setReading(id string, reading bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reading[id] = true
	if !reading {
		delete(r.reading, id)
	}
}
