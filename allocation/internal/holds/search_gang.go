package holds

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/allot/allot/allocation/internal/ends"
	"github.com/allot/allot/allocation/internal/fit"
	"github.com/allot/allot/allocation/internal/queue"
)

// survey is what the agents that a gang may use have to give it. Its memory is reused.
type survey struct {
	openings []opening
	gains    []gain
	// needed counts the gang's tasks that are like its first.
	needed  int64
	options []fit.Option
}

// opening is an agent that a gang may use, and when the first of its tasks fits there.
type opening struct {
	agent *fit.Agent
	line  *ends.Line
	prospect
	copies int64
}

// gain is room for so many more of a gang's first tasks, from some time on.
type gain struct {
	at     time.Time
	copies int64
}

// surveyFor lists what the agents of a group that a gang may use are expected to have free by a time.
func (sc *scout) surveyFor(u *queue.Unit, g *fit.Group, by time.Time, mayUse func(*fit.Agent) bool) {
	s, first := &sc.survey, u.Tasks[0].Demand
	s.openings, s.gains, s.needed = s.openings[:0], s.gains[:0], int64(u.LikeFirst())
	for _, a := range sc.Index.In(g) {
		if line := sc.Ends.Line(a.Slot); a.Open && mayUse(a) && sc.table.Reach.modelSuits(u, a) {
			s.add(a, line, first, by)
		}
	}
}

// agentsForGang returns an agent for each task of a gang, in the group where it starts soonest, or nil.
func (sc *scout) agentsForGang(u *queue.Unit, mayUse func(*fit.Agent) bool) (best []*fit.Agent) {
	for _, g := range sc.Index.Groups(u.Same()) {
		sc.surveyFor(u, g, ends.Unknown, mayUse)
		agents := sc.soonest(u)
		if best == nil || agents != nil && sc.table.forecastOn(u, agents, nil).compare(sc.table.forecastOn(u, best, nil).prospect) < 0 {
			best = agents
		}
	}
	return best
}

// soonest returns an agent for each task of the gang that was surveyed for, such that it starts soonest, or nil.
func (sc *scout) soonest(u *queue.Unit) []*fit.Agent {
	s, needed := &sc.survey, sc.survey.needed
	slices.SortFunc(s.gains, func(a, b gain) int { return a.at.Compare(b.at) })
	// No time can do before there is room for the tasks that are like the first.
	times := make([]time.Time, 0, 1)
	for _, g := range s.gains {
		needed -= g.copies
		if needed <= 0 && (len(times) == 0 || g.at.After(times[len(times)-1])) {
			times = append(times, g.at)
		}
	}
	if len(times) == 0 {
		return nil
	}
	agents := sc.placeAt(u, times[0])
	if agents != nil {
		return agents
	}
	sort.Search(len(times)-1, func(i int) bool {
		found := sc.placeAt(u, times[i+1])
		if found != nil {
			agents = found
		}
		return found != nil
	})
	return agents
}

// add lists an agent, and each time up to by at which more is free there.
func (s *survey) add(a *fit.Agent, line *ends.Line, d *fit.Demand, by time.Time) {
	o := opening{agent: a, line: line, prospect: prospect{at: ends.Never}}
	admitted := d.Admits(a)
	for i := 0; i < len(line.Steps) && !line.Steps[i].At.After(by); i++ {
		step, copies := &line.Steps[i], int64(0)
		if admitted {
			copies = min(d.Copies(&step.Free), s.needed)
		}
		if o.copies == 0 && copies > 0 {
			o.prospect = prospect{step.At, d.Missing(line.Now())}
		}
		s.gains = append(s.gains, gain{step.At, copies - o.copies})
		o.copies = copies
	}
	s.openings = append(s.openings, o)
}

// placeAt places a gang on what is expected to be free at a time, or returns nil.
func (sc *scout) placeAt(u *queue.Unit, at time.Time) []*fit.Agent {
	s := &sc.survey
	// Where the time is known, the agents that come free last do as well as any, and are idle least.
	direction := 1
	if ends.Known(at) {
		direction = -1
	}
	slices.SortFunc(s.openings, func(a, b opening) int {
		if order := a.compare(b.prospect); order != 0 {
			return direction * order
		}
		if a.copies != b.copies {
			return cmp.Compare(b.copies, a.copies)
		}
		return strings.Compare(a.agent.Record.ID, b.agent.Record.ID)
	})
	limit := longestLimit(u)
	s.options = s.options[:0]
	for i := range s.openings {
		if o := &s.openings[i]; !sc.table.Closes(o.agent, at, limit) {
			s.options = append(s.options, fit.Option{Agent: o.agent, Free: o.line.At(at)})
		}
	}
	site := fit.NewPools(u.Demands(), s.options)
	if fit.PlaceGang(len(u.Tasks), site) < len(u.Tasks) {
		return nil
	}
	return site.Chosen
}

func longestLimit(u *queue.Unit) (limit time.Duration) {
	for _, t := range u.Tasks {
		limit = max(limit, t.Record.TimeLimit)
	}
	return limit
}

func (sc *scout) betterForGang(h *Hold) (best []*fit.Agent) {
	toBeat := h.room.prospect
	for _, g := range sc.Index.Groups(h.Unit.Same()) {
		if agents, found := sc.betterIn(g, h, toBeat); agents != nil {
			best, toBeat = agents, found
		}
	}
	return best
}

// betterIn returns agents of a group that beat a prospect for a gang's hold, and their own, or nil.
func (sc *scout) betterIn(g *fit.Group, h *Hold, toBeat prospect) ([]*fit.Agent, prospect) {
	by := toBeat.at
	if !ends.Known(by) {
		by = ends.Unknown
	}
	sc.surveyFor(h.Unit, g, by, func(a *fit.Agent) bool { return sc.table.Open(a) || sc.table.On(a) == h })
	if !sc.survey.isEnoughBefore(toBeat.at) && !sc.couldSwap(toBeat.at) {
		return nil, toBeat
	}
	agents := sc.soonest(h.Unit)
	if agents == nil {
		return nil, toBeat
	}
	found := sc.table.forecastOn(h.Unit, agents, nil).prospect
	order := found.compare(toBeat)
	if found.at.Equal(toBeat.at) && ends.Known(found.at) {
		// As soon, and with less kept idle meanwhile.
		order = -order
	}
	if order >= 0 {
		return nil, toBeat
	}
	return agents, found
}

// isEnoughBefore reports whether a gang might start before a time.
func (s *survey) isEnoughBefore(at time.Time) bool {
	needed := s.needed
	for _, g := range s.gains {
		if g.at.Before(at) {
			needed -= g.copies
		}
	}
	return needed <= 0
}

// couldSwap reports whether an open agent would be better than a held one for a gang that starts at a time.
// That is one on which more is missing if the time is known, and less if it is not.
func (sc *scout) couldSwap(at time.Time) bool {
	worstHeld, bestOpen := math.Inf(-1), math.Inf(1)
	for i := range sc.survey.openings {
		o := &sc.survey.openings[i]
		cost := o.missing
		if ends.Known(at) {
			cost = -cost
		}
		if o.copies > 0 && sc.table.Open(o.agent) {
			bestOpen = min(bestOpen, cost)
		} else if o.copies > 0 {
			worstHeld = max(worstHeld, cost)
		}
	}
	return bestOpen < worstHeld
}
