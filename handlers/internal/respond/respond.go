// Package respond encodes and writes replies, in the same way for Allot's routes and for Mesos's.
package respond

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// PlainText is the content type of a reply in text.
const PlainText = "text/plain; charset=utf-8"

var replyOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// Marshal encodes a reply, with a newline for those who read it in a terminal.
func Marshal[T any](reply T) ([]byte, error) {
	body, err := json.Marshal(reply, replyOptions)
	return append(body, '\n'), err
}

// JSON writes a reply in JSON. If it cannot be encoded, nothing is written.
func JSON[T any](w http.ResponseWriter, status int, reply T) error {
	body, err := Marshal(reply)
	if err == nil {
		Send(w, status, "application/json", body)
	}
	return err
}

// Send writes a reply. If that fails the client has gone, and there is nobody to tell.
func Send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
