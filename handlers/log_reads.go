package handlers

import (
	"context"
	"slices"
	"sync"

	"github.com/rs/xid"

	wire "github.com/allot/allot/api"
)

// logReads passes reads of logs to agents, which only call out, and their answers back.
type logReads struct {
	mu      sync.Mutex
	byAgent map[string][]*logRead
	// waits has the agents' open calls for work, which a new read ends.
	waits map[string][]*context.CancelFunc
}

type logRead struct {
	wire.LogRead
	answer chan wire.LogPart
}

func newLogReads() *logReads {
	return &logReads{byAgent: map[string][]*logRead{}, waits: map[string][]*context.CancelFunc{}}
}

// ask returns an agent's answer to a read, unless ctx ends first.
func (l *logReads) ask(ctx context.Context, agent string, asked wire.LogRead) (wire.LogPart, error) {
	asked.ID = xid.New().String()
	read := &logRead{asked, make(chan wire.LogPart, 1)}
	l.mu.Lock()
	l.byAgent[agent] = append(l.byAgent[agent], read)
	for _, end := range l.waits[agent] {
		(*end)()
	}
	l.mu.Unlock()
	select {
	case part := <-read.answer:
		return part, nil
	case <-ctx.Done():
		l.take(agent, asked.ID)
		return wire.LogPart{}, context.Cause(ctx)
	}
}

// take returns a read that waits for its answer, and forgets it. It returns nil if there is none.
func (l *logReads) take(agent, id string) *logRead {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.byAgent[agent], func(read *logRead) bool { return read.ID == id })
	if i < 0 {
		return nil
	}
	read := l.byAgent[agent][i]
	unlist(l.byAgent, agent, read)
	return read
}

func unlist[E *logRead | *context.CancelFunc](lists map[string][]E, agent string, entry E) {
	lists[agent] = slices.DeleteFunc(lists[agent], func(other E) bool { return other == entry })
	if len(lists[agent]) == 0 {
		delete(lists, agent)
	}
}

// readsOf returns the reads that wait for an agent, less those that it is answering.
func (l *logReads) readsOf(agent string, reading []string) (reads []wire.LogRead) {
	known := make(map[string]bool, len(reading))
	for _, id := range reading {
		known[id] = true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, read := range l.byAgent[agent] {
		if !known[read.ID] {
			reads = append(reads, read.LogRead)
		}
	}
	return reads
}

// untilAsked returns a context that also ends when [logReads.readsOf] has something.
func (l *logReads) untilAsked(ctx context.Context, agent string, reading []string) (_ context.Context, stop func()) {
	ctx, end := context.WithCancel(ctx)
	l.mu.Lock()
	l.waits[agent] = append(l.waits[agent], &end)
	l.mu.Unlock()
	if len(l.readsOf(agent, reading)) > 0 {
		end()
	}
	return ctx, func() {
		end()
		l.mu.Lock()
		defer l.mu.Unlock()
		unlist(l.waits, agent, &end)
	}
}
