package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/terminal"
)

// The explanation is asked for less and less often, since each costs the server a forecast.
const (
	firstExplainGap = 5 * time.Second
	lastExplainGap  = time.Minute
)

func awaitsGrant(task api.Task) bool {
	return task.State == api.TaskPending || task.State == api.TaskUnreachable
}

func (r *runner) newSession() *client.Session {
	return r.patient.NewSession(r.framework, client.SessionOptions{OnContact: r.sayContact})
}

// follow has a session keep the lease of this run's task, and of no other.
func (r *runner) follow(ctx context.Context, session *client.Session) (api.Task, error) {
	return insist(ctx, r, func() (api.Task, error) { return session.Follow(ctx, r.taskID) })
}

// nextBefore waits for a change of the task. If there is none in time, it returns the task as it was.
func nextBefore(ctx context.Context, session *client.Session, task api.Task, at time.Time) (api.Task, error) {
	short, cancel := context.WithDeadline(ctx, at)
	defer cancel()
	next, err := session.Next(short)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return task, nil
	}
	return next, err
}

// awaitGrant returns the task when it waits no more, and meanwhile tells the person why it does.
func (r *runner) awaitGrant(ctx context.Context) (api.Task, error) {
	session := r.newSession()
	defer session.Close()
	task, err := r.follow(ctx, session)
	var told api.Explanation
	var due time.Time
	for gap := firstExplainGap; err == nil && awaitsGrant(task); {
		if !time.Now().Before(due) {
			told = r.explain(ctx, task, told)
			due, gap = time.Now().Add(gap), min(2*gap, lastExplainGap)
		}
		task, err = nextBefore(ctx, session, task, due)
	}
	if err != nil {
		return task, fmt.Errorf("cannot wait for the task: %w", err)
	}
	return task, nil
}

// explain says what has changed since told, and returns what the person now knows.
func (r *runner) explain(ctx context.Context, task api.Task, told api.Explanation) api.Explanation {
	why, err := r.hasty.Explain(ctx, r.framework, r.taskID)
	if err != nil || len(why.Reasons) == 0 {
		return told
	}
	// Without the list, the server's own words will do.
	agents, unlisted := r.hasty.Agents(ctx)
	why = onItsMachine(why, &task, agents)
	if reason := why.Reasons[0]; len(told.Reasons) == 0 || summary(why) != summary(told) || reason.Code != told.Reasons[0].Code {
		r.say("waiting: " + summary(why) + " " + plainly(reason.Detail))
		r.explained = true
		if unlisted == nil {
			r.sayWhereElse(agents, task, why)
		}
	}
	// An estimate that drifts with the clock is no news.
	now := time.Now()
	if why.StartAt.IsZero() || why.StartAt.Sub(told.StartAt).Abs() < max(time.Minute, why.StartAt.Sub(now)/4) {
		why.StartAt = told.StartAt
		return why
	}
	basis := "if the tasks before it run to their time limits"
	if why.Basis != "limits" {
		basis = "by a guess from past run times"
	}
	r.say(fmt.Sprintf("%s should start in %s, at %s, %s", task.ID, terminal.Span(why.StartAt.Sub(now)), terminal.Moment(why.StartAt, now), basis))
	return why
}

// explainTimeout gives the reason for a wait that was too short to have been explained.
func (r *runner) explainTimeout(ctx context.Context) {
	if r.explained || r.framework == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastCall)
	defer cancel()
	if task, err := r.hasty.Task(ctx, r.framework, r.taskID); err == nil {
		r.explain(ctx, task, api.Explanation{})
	}
}

// warnOfOtherHost catches --host taken for a way to run elsewhere. The script always gives that flag, and so is left alone.
func (r *runner) warnOfOtherHost(ctx context.Context) {
	own, err := os.Hostname()
	if err != nil || r.script != "" || own == string(r.host) {
		return
	}
	agents, _ := r.hasty.Agents(ctx)
	if slices.ContainsFunc(agents, func(agent api.Agent) bool { return agent.Hostname == own }) {
		r.say(fmt.Sprintf("warning: the command runs here on %s, but --host books the resources of %s; to run there, type it there", own, r.host))
	}
}

// sayWhereElse points out what the server's explanation cannot: that the task is tied to this machine only by run.
func (r *runner) sayWhereElse(agents []api.Agent, task api.Task, why api.Explanation) {
	if slices.ContainsFunc(why.Reasons, func(reason api.Reason) bool {
		return slices.Contains([]string{"quota_limit", "user_limit", "guarantee_headroom"}, reason.Code)
	}) {
		return
	}
	registered, roomy := false, []string{}
	for _, agent := range agents {
		if agent.Hostname == string(r.host) {
			registered = true
		} else if hasRoom(agent, task.Resources) && r.suits(agent) {
			roomy = append(roomy, agent.Hostname)
		}
	}
	if !registered {
		r.say(fmt.Sprintf("%s is not registered yet: run allot-register-host on it, or give its registered name with --host", r.host))
	}
	const named = 3
	if len(roomy) > named {
		roomy = append(roomy[:named], fmt.Sprintf("and %d more", len(roomy)-named))
	}
	if len(roomy) > 0 {
		r.say("the command runs only where it is typed, but there is room on " + strings.Join(roomy, ", "))
	}
}

func hasRoom(agent api.Agent, wanted api.Resources) bool {
	for name, amount := range wanted {
		if agent.Available[name].Float() < amount.Float() {
			return false
		}
	}
	// Whole GPUs need as many free devices, and a fraction needs one with that much left.
	gpus, devices := wanted["gpus"].Float(), 0.0
	for _, free := range agent.GPUsAvailable {
		if free >= min(gpus, 1) {
			devices++
		}
	}
	away := agent.Maintenance != nil && agent.Maintenance.Start.Before(time.Now())
	return agent.Active && agent.Reachable && !away && devices >= gpus
}

func (f *taskFlags) suits(agent api.Agent) bool {
	own := map[string]string{"id": agent.ID, "hostname": agent.Hostname, "region": agent.Domain.Region, "zone": agent.Domain.Zone}
	for key, values := range f.constraints {
		if !slices.Contains(values, cmp.Or(own[key], agent.Attributes[key])) {
			return false
		}
	}
	return true
}
