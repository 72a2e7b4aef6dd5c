package store

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	EventOffer EventKind = iota
	EventRescind
	EventUpdate
	// EventRemoved is the last event of a framework.
	EventRemoved
)

// Event is something that a framework is told.
type Event struct {
	Kind        EventKind
	FrameworkID string
	Offer       *Offer     // of EventOffer and EventRescind
	Task        TaskStatus // of EventUpdate
}

func (s *State) emit(e Event) {
	if s.listener != nil {
		s.listener(e)
	}
}

// Listen has the state call listener for each event, in the middle of the change that causes it.
func (s *State) Listen(listener func(Event)) { s.listener = listener }
