package replay

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/btree"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/simulator/trace"
	"github.com/allot/allot/store"
)

// Input is what to replay.
type Input struct {
	Trace   *trace.Trace
	Cluster *trace.Cluster
	Roles   *trace.Roles // may be nil
	Policy  allocation.Options
	Books   store.Options

	// Sample asks for [Result.Samples], with metrics for the jobs named in TrackJobs.
	Sample    bool
	TrackJobs []string
	// Progress and Placed are called if they are set: with the tasks that have ended, and at each placement.
	Progress func(done, total int)
	Placed   func(task, agent string, at time.Duration)
}

const (
	never = time.Duration(math.MaxInt64)
	// horizon leaves room to add any task's duration to the clock.
	horizon = 200 * 365 * 24 * time.Hour
)

// replay is the clients of one simulated cluster.
type replay struct {
	Input
	state   *store.State
	planner *allocation.Planner
	// now counts from the trace's origin. again is when the planner wants another run.
	now, again time.Duration

	tasks []task
	ids   string
	jobs  []job
	roles []*role
	users []*user
	// limits has the time limit of each batch, as the rules have left it.
	limits []time.Duration
	// firstTask has the position in tasks of each batch.
	firstTask []int
	// arrivals is the batches that have a time and have not been submitted, earliest first.
	arrivals []int
	endings  *btree.BTreeG[ending]
	// updates is the placements and evictions that the clients have not acted on yet.
	updates []*store.Task
	parked  []*job
	// retrying is the clients that may have room for tasks that they have held back.
	retrying []*client

	allocated resources.Scalars
	done      int
	// lastMove is when a task was last submitted, placed or ended.
	lastMove time.Duration
	result   Result
	reasons
	sampler
}

type ending struct {
	at   time.Duration
	task int32
}

// Run replays a trace until every task has ended or can never be placed.
func Run(ctx context.Context, in Input) (*Result, error) {
	r, err := newReplay(in)
	if err != nil {
		return nil, err
	}
	for r.done < len(r.tasks) {
		if err := cmp.Or(ctx.Err(), r.step()); err != nil {
			return nil, err
		}
		if r.Progress != nil {
			r.Progress(r.done, len(r.tasks))
		}
	}
	return r.conclude(), nil
}

func newReplay(in Input) (*replay, error) {
	state, err := newState(in.Cluster, in.Roles, in.Books, in.Trace.Origin)
	if err != nil {
		return nil, err
	}
	earlier := func(a, b ending) bool { return a.at < b.at || a.at == b.at && a.task < b.task }
	r := &replay{
		Input: in, state: state, planner: allocation.NewPlanner(in.Policy), again: never,
		endings: btree.NewBTreeGOptions(earlier, btree.Options{NoLocks: true}),
	}
	r.listTasks()
	r.listUsers()
	r.reasons = newReasons(len(in.Cluster.Nodes), len(r.roles))
	state.Listen(func(e store.Event) {
		if t := e.Task.Task; e.Kind == store.EventUpdate && (t.State == store.TaskStaging || t.Reason == store.ReasonPreempted) {
			r.updates = append(r.updates, t)
		}
	})
	return r, r.startSampling()
}

// step moves to the next event and handles all that happens then: ends, then submissions, then runs.
func (r *replay) step() error {
	next := r.nextEvent()
	if next == never && !r.holdsMayLapse() {
		if err := r.breakStall(); err != nil {
			return err
		}
		return r.runUntilQuiet()
	}
	next = min(next, r.again)
	if next > horizon {
		return errors.New("the replay would last more than 200 years; are the durations in seconds?")
	}
	r.advance(next)
	if err := r.finishAtLimits(); err != nil {
		return err
	}
	r.state.Advance(r.Trace.Origin.Add(r.now))
	for e, ok := r.endings.Min(); ok && e.at <= r.now; e, ok = r.endings.Min() {
		if err := r.finish(e.task); err != nil {
			return err
		}
	}
	for ; len(r.arrivals) > 0 && r.Trace.Batches[r.arrivals[0]].Submit <= r.now; r.arrivals = r.arrivals[1:] {
		if err := r.arrive(r.arrivals[0]); err != nil {
			return err
		}
	}
	return r.runUntilQuiet()
}

func (r *replay) nextEvent() time.Duration {
	next := never
	if len(r.arrivals) > 0 {
		next = r.Trace.Batches[r.arrivals[0]].Submit
	}
	if e, ok := r.endings.Min(); ok {
		next = min(next, e.at)
	}
	return next
}

// advance moves the replay's own clock, and accounts for the time that passes.
func (r *replay) advance(to time.Duration) {
	if to <= r.now {
		return
	}
	r.result.Peak = r.result.Peak.Max(r.allocated)
	r.explainWaits(to - r.now)
	r.sampleUntil(to)
	r.now = to
}

// runUntilQuiet runs the allocator for as long as something asks for a run, as the server's ticker does.
func (r *replay) runUntilQuiet() error {
	// Holds that only change hands could ask for ever. The server would go on at its own pace.
	const maxFruitless = 20
	for fruitless := 0; ; fruitless++ {
		r.again = never
		if again := r.planner.Run(r.state).Again; !again.IsZero() {
			r.again = max(again.Sub(r.Trace.Origin), r.now+1)
		}
		if len(r.updates) > 0 {
			fruitless = 0
		}
		if err := r.react(); err != nil || r.state.Wakeups().Count == 0 {
			return err
		}
		if fruitless == maxFruitless {
			r.again = min(r.again, r.now+time.Second)
			return nil
		}
	}
}

// react does what clients do about the last run.
func (r *replay) react() error {
	var evicted []int32
	// Acting on an update can add more, which only echo what the client did.
	for _, record := range r.updates {
		// The ids are the replay's own.
		number, _ := strconv.Atoi(record.ID)
		var err error
		if i := int32(number); record.State == store.TaskStaging {
			err = r.start(i, record)
		} else {
			evicted = append(evicted, i)
			err = r.evict(i, record)
		}
		if err != nil {
			return err
		}
	}
	r.updates = r.updates[:0]
	slices.Sort(evicted)
	return cmp.Or(r.resubmit(evicted), r.retry())
}
