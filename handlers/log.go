package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzhttp"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/problem"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

const (
	// logPartBytes is the most of a log that the server has for one reader.
	logPartBytes = 256 << 10
	// logWait is how long an agent waits for a followed log to grow, and logTimeout how long it has to answer after that.
	logWait, logTimeout = 10 * time.Second, 10 * time.Second
)

var (
	errTaskMoved  = errors.New("the task has changed")
	errLogTimeout = errors.New("the agent has not answered")
)

// logRelay is one reader of a log.
type logRelay struct {
	*api
	w http.ResponseWriter
	r *http.Request

	framework, id string
	follow        bool
	// next is where the next part starts. Without follow, end is the size of the file at the first.
	next wire.LogRead
	end  int64
	// seq is that of the task, whose id another may take.
	seq     uint64
	started bool
}

func (a *api) getLog(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	l := &logRelay{api: a, w: w, r: r, framework: idOf(r), id: pathParam(r, "task"), follow: q.flag("follow") && r.Method != http.MethodHead}
	l.next = wire.LogRead{Tail: q.whole("tail"), Offset: int64(*cmp.Or(q.whole("offset"), new(0))), Limit: logPartBytes}
	if l.next.Tail != nil && q.values.Has("offset") {
		q.fail("offset", `cannot be given beside "tail"`)
	}
	if err := cmp.Or(q.err(), refuseOtherOrigin(r)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(store.Passively(r.Context()))
	defer cancel()
	defer context.AfterFunc(a.serving, cancel)()
	for {
		switch done, err := l.step(ctx); {
		case err != nil && l.started:
			// A log that was cut short must not look whole.
			visitOf(r).err = err
			panic(http.ErrAbortHandler)
		case err != nil || done:
			return err
		}
	}
}

// task returns the task, and whether its agent can be asked.
func (l *logRelay) task(ctx context.Context) (t store.TaskStatus, reachable bool, err error) {
	err = l.Store.View(ctx, func(s *store.State) (err error) {
		if t, err = s.Task(l.framework, l.id); err != nil {
			return err
		}
		agent, gone := s.Agent(t.AgentID)
		reachable = gone == nil && agent.Runner != nil && !agent.Unreachable
		return nil
	})
	switch err := cmp.Or(l.stillKnown(l.r), err, ctx.Err()); {
	case err != nil:
		return t, false, err
	case t.Command == nil || l.seq != 0 && l.seq != t.Seq:
		return t, false, fmt.Errorf("%w: the task %q has no command, and so no log", store.ErrNotFound, l.id)
	case !viewerOf(l.r).owns(t.Task):
		return t, false, forbidden(fmt.Sprintf("only the owner of the task %q and admins may read its log", l.id))
	}
	l.seq = t.Seq
	return t, reachable, nil
}

// step relays the next part of the log, or waits for the task to change.
func (l *logRelay) step(ctx context.Context) (done bool, err error) {
	t, reachable, err := l.task(ctx)
	if err != nil {
		return false, err
	}
	going := l.follow && !t.State.Ended()
	switch {
	case going && (!reachable || t.State == store.TaskStaging):
		patience, cancel := context.WithTimeout(ctx, logWait)
		defer cancel()
		return false, l.Store.AwaitTasks(patience, l.framework, []string{l.id}, t.State)
	case !t.HasRun() && l.started:
		return true, nil
	case !t.HasRun():
		return false, fmt.Errorf("%w: the task %q is %s and its command has not started, so it has no log", store.ErrConflict, l.id, t.State)
	case !reachable:
		return false, fmt.Errorf("%w: the log is on the agent %q, which cannot be reached; if its folder is shared, read the file", store.ErrConflict, t.AgentID)
	}
	part, err := l.read(ctx, t, going)
	switch {
	case errors.Is(err, errTaskMoved), going && errors.Is(err, errLogTimeout):
		return false, nil
	case errors.Is(err, errLogTimeout):
		return false, unavailable(fmt.Sprintf("the agent %q has not answered; retry", t.AgentID))
	case err != nil:
		return false, err
	case part.Error != "":
		return false, privately{fmt.Errorf("%w: the agent %q cannot read the log: %.1024s", store.ErrConflict, t.AgentID, part.Error)}
	}
	if err := l.write(part); err != nil {
		return false, err
	}
	return !going && (len(part.Data) == 0 || l.next.Offset >= l.end), nil
}

func (l *logRelay) read(ctx context.Context, t store.TaskStatus, going bool) (wire.LogPart, error) {
	read, wait := l.next, time.Duration(0)
	if going && l.started {
		wait = logWait
	}
	read.User, read.Cwd, read.Output, read.Wait = t.Shape.Submitter.User, t.Command.Cwd, outputOf(t.Task), secondsOf(wait)
	ctx, cancel := context.WithTimeoutCause(ctx, wait+logTimeout, errLogTimeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if wait > 0 {
		go func() { stop(cmp.Or(l.Store.AwaitTasks(ctx, l.framework, []string{l.id}, t.State), errTaskMoved)) }()
	}
	return l.logs.ask(ctx, t.AgentID, read)
}

func (l *logRelay) write(part wire.LogPart) error {
	if !l.started {
		header := l.w.Header()
		header.Set("Content-Type", respond.PlainText)
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no")
		header.Set("Allot-Log-Offset", strconv.FormatInt(part.Offset, 10))
		// A compressor would be kept for as long as the command runs.
		header.Set(gzhttp.HeaderNoCompression, "1")
	}
	if !l.started || l.follow {
		l.end = part.Size
	}
	l.started, l.next.Tail, l.next.Offset = true, nil, part.Offset+int64(len(part.Data))
	if _, err := l.w.Write(part.Data); err != nil {
		return err
	}
	return http.NewResponseController(l.w).Flush()
}

func (a *api) answerLogRead(w http.ResponseWriter, r *http.Request) error {
	if err := a.peek(func(s *store.State) error { return isMachine(s, visitOf(r).caller, idOf(r)) }); err != nil {
		return err
	}
	part, err := decode[wire.LogPart](w, r)
	if err != nil {
		return err
	}
	if len(part.Data) > logPartBytes {
		return problem.Invalid("data", fmt.Sprintf("is past the limit of %d bytes", logPartBytes))
	}
	read := a.logs.take(idOf(r), pathParam(r, "read"))
	if read == nil {
		return fmt.Errorf("%w: nobody waits for that part of a log any more", store.ErrNotFound)
	}
	read.answer <- *part
	return respond.JSON(w, http.StatusOK, struct{}{})
}
