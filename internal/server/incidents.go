package server

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/allot/allot/store"
)

// incidentsEvery bounds the rate of lines, since the store keeps only a few incidents of each kind in between.
const incidentsEvery = time.Second

// logIncidents logs what the store has done unasked, until ctx ends.
func logIncidents(ctx context.Context, books *store.Store, log zerolog.Logger) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(incidentsEvery):
		}
		for _, incident := range books.TakeIncidents() {
			logIncident(log, incident)
		}
	}
}

var endings = map[store.Reason]struct {
	level zerolog.Level
	words string
}{
	store.ReasonLeaseExpired: {zerolog.WarnLevel, "a task is lost, because its lease ran out"},
	store.ReasonTimeLimit:    {zerolog.InfoLevel, "a task has ended at its time limit"},
	store.ReasonPreempted:    {zerolog.InfoLevel, "a task has ended by eviction"},
	store.ReasonAgentLost:    {zerolog.WarnLevel, "a command is lost with its machine"},
}

func logIncident(log zerolog.Logger, incident store.Incident) {
	fields := log.With().Time("at", incident.At)
	if incident.More > 0 {
		fields = fields.Int("more", incident.More)
	}
	if t := incident.Task; t != nil {
		ending := endings[t.Reason]
		log = fields.Str("framework", t.FrameworkID).Str("task", t.ID).Str("role", t.Role).Str("agent", t.AgentID).Logger()
		log.WithLevel(ending.level).Str("reason", string(t.Reason)).Msg(ending.words)
		return
	}
	log = fields.Str("agent", incident.Agent.ID).Str("hostname", incident.Agent.Hostname).Logger()
	if incident.Agent.Unreachable {
		log.Warn().Msg("an agent has missed its heartbeats, and is unreachable")
	} else {
		log.Info().Msg("an agent is reachable again")
	}
}
