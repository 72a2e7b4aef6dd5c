package handlers

import (
	"context"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

// heartbeatEvery is the longest that an event stream stays silent.
const heartbeatEvery = 15 * time.Second

const busyBytes = 64 << 10

type subscribedEvent struct {
	FrameworkID              string       `json:"framework_id"`
	HeartbeatIntervalSeconds float64      `json:"heartbeat_interval_seconds"`
	Offers                   []wire.Offer `json:"offers"`
}

type rescindEvent struct {
	OfferID string `json:"offer_id"`
}

type rescindInverseOfferEvent struct {
	InverseOfferID string `json:"inverse_offer_id"`
}

// eventWriter collects server-sent events, and sends them in batches.
type eventWriter struct {
	w       http.ResponseWriter
	updates *updateCache
	pending []byte
	err     error
}

func addEvent[T subscribedEvent | wire.OfferList | rescindEvent | inverseOfferList | rescindInverseOfferEvent | wire.Task | struct{}](ew *eventWriter, name string, data T) {
	// JSON has no raw newline, so one data line is enough whatever a name holds.
	line, err := respond.Marshal(data)
	if err != nil {
		ew.err = err
	}
	ew.pending = append(append(append(ew.pending, "event: "+name+"\ndata: "...), line...), '\n')
}

// updateCache has the latest updates as they are sent. All the streams of a framework send the same ones, and
// even one that nobody reads takes thousands before its connection is full.
type updateCache = lru.Cache[store.TaskStatus, string]

// A connection is full after a few megabytes, which is fewer than cachedUpdates, or a few long ones.
const cachedUpdates, maxCachedBytes = 1 << 15, 2 << 10

func newUpdateCache() *updateCache {
	// It fails only for a size below one.
	cache, _ := lru.New[store.TaskStatus, string](cachedUpdates)
	return cache
}

func (ew *eventWriter) addUpdate(t store.TaskStatus) {
	if text, ok := ew.updates.Peek(t); ok {
		ew.pending = append(ew.pending, text...)
		return
	}
	start := len(ew.pending)
	addEvent(ew, "update", newTaskReply(t))
	if text := ew.pending[start:]; ew.err == nil && len(text) <= maxCachedBytes {
		ew.updates.Add(t, string(text))
	}
}

func (ew *eventWriter) flush() error {
	if ew.err != nil {
		return ew.err
	}
	if _, err := ew.w.Write(ew.pending); err != nil {
		return err
	}
	// A busy stream uses its buffer again. One that has caught up lets it go, since it may then be idle for long.
	if len(ew.pending) < busyBytes {
		ew.pending = nil
	}
	ew.pending = ew.pending[:0]
	return http.NewResponseController(ew.w).Flush()
}

// add writes events, with offers that follow one another as one. It reports whether the stream goes on.
func (ew *eventWriter) add(events []store.Event) bool {
	var offers []wire.Offer
	for i, e := range events {
		switch e.Kind {
		case store.EventOffer:
			offers = append(offers, newOfferReply(e.Offer))
			if i+1 == len(events) || events[i+1].Kind != store.EventOffer {
				addEvent(ew, "offers", wire.OfferList{Offers: offers})
				offers = nil
			}
		case store.EventRescind:
			addEvent(ew, "rescind", rescindEvent{e.Offer.ID()})
		case store.EventInverseOffer:
			addEvent(ew, "inverse_offers", newInverseOfferList([]*store.InverseOffer{e.InverseOffer}))
		case store.EventRescindInverseOffer:
			addEvent(ew, "rescind_inverse_offer", rescindInverseOfferEvent{e.InverseOffer.ID})
		case store.EventUpdate:
			ew.addUpdate(e.Task)
		case store.EventRemoved:
			return false
		}
	}
	return true
}

func (a *api) streamEvents(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	task := q.text("task")
	if task == "" && q.values.Has("task") {
		q.fail("task", "is empty; give an id, or leave it out for all events")
	}
	if err := q.err(); err != nil {
		return err
	}
	r, err := a.lingering(r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(a.serving, cancel)()
	stream, offers, err := a.subscribe(ctx, idOf(r), task)
	if err != nil {
		return err
	}
	defer stream.Close()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	// nginx would hold events back until its buffer is full.
	w.Header().Set("X-Accel-Buffering", "no")
	ew := &eventWriter{w: w, updates: a.updates}
	addEvent(ew, "subscribed", subscribedEvent{idOf(r), heartbeatEvery.Seconds(), convert(offers, newOfferReply)})
	// The status has been sent by the time anything here fails, so only the log can say why.
	if err := a.relay(r.WithContext(ctx), ew, stream); ctx.Err() == nil {
		visitOf(r).err = err
	}
	return nil
}

func (a *api) subscribe(ctx context.Context, framework, task string) (*store.Stream, []*store.Offer, error) {
	if task == "" {
		return a.Store.Subscribe(ctx, framework)
	}
	stream, err := a.Store.SubscribeTask(ctx, framework, task)
	return stream, nil, err
}

func (a *api) relay(r *http.Request, ew *eventWriter, stream *store.Stream) error {
	for more := r.Method != http.MethodHead; ; {
		if err := ew.flush(); err != nil || !more {
			return err
		}
		events, err := stream.Next(r.Context(), heartbeatEvery)
		if err != nil {
			return err
		}
		if err := a.stillKnown(r); err != nil {
			return err
		}
		more = ew.add(events)
		if len(events) == 0 {
			addEvent(ew, "heartbeat", struct{}{})
		}
	}
}
