package allocation

import (
	"context"

	"github.com/allot/allot/allocation/internal/explain"
	"github.com/allot/allot/store"
)

// Explanation says why a task waits, or why a framework gets no offers.
type Explanation struct {
	Summary string `json:"summary"`
	// Reasons has the deciding one first. It is empty if nothing is in the way.
	Reasons []Reason `json:"reasons"`
	// Estimate is set for a task that waits.
	Estimate
}

// Reason is one thing that is in the way.
type Reason struct {
	Code     string `json:"code"`
	Detail   string `json:"detail"`
	Role     string `json:"role,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Agents counts the agents that it rules out.
	Agents int `json:"agents"`
}

func explanation(lead string, findings ...explain.Finding) Explanation {
	e := Explanation{Summary: lead + " " + findings[0].Brief + "."}
	for _, f := range explain.Joined(findings) {
		e.Reasons = append(e.Reasons, Reason{string(f.Code), f.Detail, f.Role, f.Resource, f.Agents})
	}
	return e
}

// ExplainTask says why a task waits, and when it is expected to start.
func (t *Ticker) ExplainTask(ctx context.Context, frameworkID, id string) (Explanation, error) {
	var task store.TaskStatus
	e, err := t.explain(ctx, func(s *store.State) (err error) {
		task, err = s.Task(frameworkID, id)
		return err
	}, func(d *diagnosis) Explanation { return d.task(task.Task) })
	if err != nil || task.State != store.TaskPending {
		return e, err
	}
	queue, err := t.Queue(ctx)
	if err == nil {
		e.Estimate = queue.estimateOf(task.Task)
	}
	return e, err
}

// ExplainFramework says why a framework gets no offers.
func (t *Ticker) ExplainFramework(ctx context.Context, id string) (Explanation, error) {
	var f store.FrameworkStatus
	return t.explain(ctx, func(s *store.State) (err error) {
		f, err = s.Framework(id)
		return err
	}, func(d *diagnosis) Explanation { return d.framework(f) })
}

// explain calls find and syncs the view under one lock, so that ask sees the cluster that find saw.
func (t *Ticker) explain(ctx context.Context, find func(*store.State) error, ask func(*diagnosis) Explanation) (Explanation, error) {
	select {
	case t.explaining <- struct{}{}:
	case <-ctx.Done():
		return Explanation{}, ctx.Err()
	}
	var err error
	result := func() Explanation {
		defer func() { <-t.explaining }()
		t.store.Peek(func(s *store.State) {
			s.Sync(t.explainer.begin())
			err = find(s)
		})
		if err != nil {
			// The view must take in what the sync copied all the same.
			ask = func(*diagnosis) Explanation { return Explanation{} }
		}
		return t.explainer.diagnose(ask)
	}()
	return result, t.store.View(ctx, func(*store.State) error { return err })
}

// Explain says why a task waits, in a state that nothing else is using.
func (p *Planner) Explain(s *store.State, task *store.Task) Explanation {
	s.Sync(p.begin())
	return p.diagnose(func(d *diagnosis) Explanation { return d.task(task) })
}

// diagnose asks about the cluster after a sync, with claims charged as in a run, and leaves the view as it was.
func (p *Planner) diagnose(ask func(*diagnosis) Explanation) Explanation {
	c := p.view()
	c.holds.Foresee()
	standing := claims{c: c}
	standing.charge()
	start := c.mark()
	answer := ask(&diagnosis{c})
	c.undo(start)
	standing.uncharge()
	p.end()
	return answer
}
