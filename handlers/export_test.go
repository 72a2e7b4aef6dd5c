package handlers

import (
	"cmp"
	"time"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers/internal/respond"
)

// Lowered are limits for a test. One that is zero stays as usual.
type Lowered struct {
	ReadTimeout, WriteTimeout          time.Duration
	Waits, Streams, Backups, BodyBytes int64
}

func (p *Parts) Lower(l Lowered) {
	usual := usualLimits
	p.limits = limits{
		cmp.Or(l.ReadTimeout, usual.readTimeout), cmp.Or(l.WriteTimeout, usual.writeTimeout),
		cmp.Or(l.Waits, usual.waits), cmp.Or(l.Streams, usual.streams), usual.logReaders, cmp.Or(l.Backups, usual.backups), cmp.Or(l.BodyBytes, usual.bodyBytes),
	}
}

// EncodeQueue returns the body that GET /v1/queue makes of a queue.
func EncodeQueue(queue *allocation.Queue, role, framework string, limit int) ([]byte, error) {
	return respond.Marshal(new(newQueueReply(queue, queueFilter{role: role, framework: framework}, "", window{limit: limit})))
}
