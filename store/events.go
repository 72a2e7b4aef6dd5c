package store

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	EventOffer EventKind = iota
	EventRescind
	EventUpdate
	EventInverseOffer
	EventRescindInverseOffer
	// EventRemoved is the last event of a framework.
	EventRemoved
	// A stream makes the next two itself.
	EventSubscribed
	EventHeartbeat
	eventKinds
)

// Event is something that a framework is told.
type Event struct {
	Kind         EventKind
	Offer        *Offer        // of EventOffer and EventRescind
	InverseOffer *InverseOffer // of EventInverseOffer and EventRescindInverseOffer
	Task         TaskStatus    // of EventUpdate

	frameworkID string
}

// emit tells a framework of an event. Offers are counted apart, since those of one run make one event.
func (s *State) emit(f *framework, e Event) {
	if e.Kind != EventOffer {
		f.counters.Events[e.Kind]++
	}
	if s.listener != nil {
		e.frameworkID = f.record.ID
		s.listener(e)
	}
}

// Listen has the state call listener for each event, in the middle of the change that causes it.
func (s *State) Listen(listener func(Event)) { s.listener = listener }
