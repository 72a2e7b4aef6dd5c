package client

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"
)

// LogOptions selects a part of a log. The zero value is all that is there now.
type LogOptions struct {
	// Follow waits for the task to start, and goes on until it has ended.
	Follow bool
	// Tail starts so many lines before the end.
	Tail *int
}

// Log copies the log of a task's command to w. Across a restart or failover it goes on where it was.
func (c *Client) Log(ctx context.Context, framework, id string, options LogOptions, w io.Writer) error {
	r := request{method: http.MethodGet, path: taskPath(framework, id) + "/log", query: queryOf("follow", flag(options.Follow))}
	if options.Tail != nil {
		r.query.Set("tail", strconv.Itoa(*options.Tail))
	}
	out := &logWriter{Writer: w}
	var giveUp time.Time
	for pace := newPacer(); ; {
		response, err := c.open(ctx, r)
		if err == nil {
			giveUp = time.Time{}
			err = out.copy(response)
			_ = response.Body.Close()
			r.query.Del("tail")
			r.query.Set("offset", strconv.FormatInt(out.offset, 10))
		}
		if err == nil || out.err != nil || !isTransient(err) {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.retryFor)
		}
		if span := pace.after(err); time.Until(giveUp) < span || !pause(ctx, span) {
			return err
		}
	}
}

// logWriter knows how far the log has been copied, and tells a failure to write from one to read.
type logWriter struct {
	io.Writer
	offset int64
	err    error
}

func (w *logWriter) Write(p []byte) (n int, _ error) {
	n, w.err = w.Writer.Write(p)
	w.offset += int64(n)
	return n, w.err
}

func (w *logWriter) copy(response *http.Response) error {
	// A proxy that drops the header leaves the start of the file.
	w.offset, _ = strconv.ParseInt(response.Header.Get("Allot-Log-Offset"), 10, 64)
	_, err := io.Copy(w, response.Body)
	return err
}
