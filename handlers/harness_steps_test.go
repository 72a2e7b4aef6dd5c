package handlers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing/synctest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file has the steps that many sessions share.

// agent registers an agent with resources in the text form.
func (s *server) agent(id, resources string) {
	s.Helper()
	s.post("/v1/agents", fmt.Sprintf(`{"id": %q, "resources": %q}`, id, resources)).is(201)
}

// framework registers a framework that gets offers.
func (s *server) framework(id string, roles ...string) {
	s.Helper()
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": %q, "name": %[1]q, "roles": %s}`, id, array(roles))).is(201)
}

// submitter registers a framework that submits tasks.
func (s *server) submitter(id string, roles ...string) {
	s.Helper()
	s.post("/v1/frameworks", fmt.Sprintf(`{"id": %q, "name": %[1]q, "roles": %s, "mode": "tasks"}`, id, array(roles))).is(201)
}

func array(members []string) []byte {
	// Valid text always encodes.
	text, _ := json.Marshal(members)
	return text
}

func (s *server) run() *reply {
	s.Helper()
	return s.post("/v1/allocator/run", "").is(200)
}

func (s *server) offers(framework string) *reply {
	s.Helper()
	return s.get("/v1/frameworks/" + framework + "/offers").is(200)
}

// offer returns the id of a framework's one open offer.
func (s *server) offer(framework string) string {
	s.Helper()
	ids := s.offers(framework).ids("offers")
	if len(ids) != 1 {
		s.Fatalf("%s has the offers %q, want one", framework, ids)
	}
	return ids[0]
}

// accepting is the body that launches one task on an offer, and refuses nothing.
func accepting(offer, task, resources string) string {
	return fmt.Sprintf(`{"offer_ids": [%q], "tasks": [{"id": %q, "resources": %q}], "refuse_seconds": 0}`, offer, task, resources)
}

// launch runs the allocator and launches a task on the framework's one offer.
func (s *server) launch(framework, task, resources string) {
	s.Helper()
	s.run()
	s.post("/v1/frameworks/"+framework+"/accept", accepting(s.offer(framework), task, resources)).is(200)
}

// decline declines all of a framework's offers for the default time.
func (s *server) decline(framework string) {
	s.Helper()
	s.post("/v1/frameworks/"+framework+"/decline", fmt.Sprintf(`{"offer_ids": %s}`, array(s.offers(framework).ids("offers")))).is(200)
}

// unchanged checks that the calls leave no trace in what the API shows.
func (s *server) unchanged(calls func()) {
	s.Helper()
	everything := func() (all string) {
		for _, list := range []string{"agents", "quotas", "weights", "rules", "roles", "frameworks", "tasks"} {
			all += string(s.get("/v1/" + list).is(200).body)
		}
		return all
	}
	before := everything()
	calls()
	if after := everything(); after != before {
		s.Errorf("the state has changed from\n%s\nto\n%s", before, after)
	}
}

// stream is an open event stream.
type stream struct {
	*httptest.ResponseRecorder
	server *server
	text   sharedBuffer
	closed atomic.Bool
}

// Flush lets the test see what has been written. As on a socket, it sees nothing before.
func (st *stream) Flush() { _, _ = st.Body.WriteTo(&st.text) }

func (s *server) events(framework string) *stream {
	s.Helper()
	return s.eventsAt("/v1/frameworks/" + framework + "/events")
}

func (s *server) eventsAt(target string) *stream {
	s.Helper()
	st := &stream{ResponseRecorder: httptest.NewRecorder(), server: s}
	go func() {
		s.handler.ServeHTTP(st, s.request(http.MethodGet, target, ""))
		st.closed.Store(true)
	}()
	synctest.Wait()
	if kind := st.Header().Get("Content-Type"); st.Code != http.StatusOK || kind != "text/event-stream" {
		s.Fatalf("the events of %s: got %d, %s", target, st.Code, kind)
	}
	return st
}

// next returns the events that have come since it was last called, as [{"name": data}, ...].
func (st *stream) next() *reply {
	st.server.Helper()
	synctest.Wait()
	var events []string
	for _, block := range st.text.take("\n\n") {
		name, data, _ := strings.Cut(strings.TrimPrefix(block, "event: "), "\ndata: ")
		event := fmt.Sprintf("{%q: %s}", name, data)
		if err := checkSchema("Event", jsontext.Value(event)); err != nil || strings.Count(block, "\n") != 1 {
			st.server.Errorf("the event %q breaks openapi.yaml: %v", block, err)
		}
		events = append(events, event)
	}
	return &reply{t: st.server.T, call: "events", status: st.Code, body: []byte("[" + strings.Join(events, ", ") + "]")}
}

func (st *stream) hasEnded() {
	st.server.Helper()
	synctest.Wait()
	if !st.closed.Load() {
		st.server.Error("the event stream is still open")
	}
}
