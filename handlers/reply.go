package handlers

import (
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var replyOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// marshal encodes a reply, with a newline for those who read it in a terminal.
func marshal[T any](reply T) ([]byte, error) {
	body, err := json.Marshal(reply, replyOptions)
	return append(body, '\n'), err
}

func writeJSON[T any](w http.ResponseWriter, status int, reply T) error {
	body, err := marshal(reply)
	if err == nil {
		send(w, status, "application/json", body)
	}
	return err
}

// send writes a reply. If that fails the client has gone, and there is nobody to tell.
func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func createdStatus(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// convert applies to to each member of a list.
func convert[From, To any](list []From, to func(From) To) []To {
	out := make([]To, len(list))
	for i, member := range list {
		out[i] = to(member)
	}
	return out
}

// stamp returns a time as replies carry it.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
