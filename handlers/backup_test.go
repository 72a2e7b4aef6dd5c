package handlers_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/storage"
)

func init() { openapi3filter.RegisterBodyDecoder("application/gzip", openapi3filter.FileBodyDecoder) }

func TestBackupRestores(t *testing.T) {
	secured(t, func(s *server) {
		backup := s.get("/v1/backup").is(200).withHeader("Content-Type", "application/gzip")
		s.delete("/v1/frameworks/f").is(204)
		s.stop()
		clear(s.disk.records)
		must(s.T, storage.Restore(s.Context(), &s.disk, bytes.NewReader(backup.body)))
		for key, value := range s.disk.records {
			backup.expect(!bytes.Contains(value, []byte("hush")), key+" has a secret")
		}
		s.start()
		s.get("/v1/frameworks/f").ok(`{"principal": "etl", "pending_tasks": 1}`)
	})
}

func TestBackupThatCannotBeMadeIsAProblem(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	session(t, "", func(s *server) {
		r := s.get("/v1/backup").fails(503, "unavailable")
		r.expect(!strings.Contains(string(r.body), "absent"), "it names a file")
	})
}

// stuck is a client that reads nothing, and is gone once its channel is closed.
type stuck struct {
	http.ResponseWriter
	gone chan struct{}
}

func (s stuck) Write([]byte) (int, error) {
	<-s.gone
	return 0, errors.New("broken pipe")
}

func TestBackupsAreBoundedAndNeverEndHalfDone(t *testing.T) {
	limited(t, handlers.Lowered{Backups: 1}, func(s *server) {
		client, aborted := stuck{httptest.NewRecorder(), make(chan struct{})}, make(chan bool)
		go func() {
			defer func() { aborted <- recover() != nil }()
			s.handler.ServeHTTP(client, s.request("GET", "/v1/backup", ""))
		}()
		synctest.Wait()
		s.get("/v1/backup").fails(429, "rate_limited", "1 backups")
		s.agent("a", "cpus:1")
		close(client.gone)
		if !<-aborted {
			s.Error("the reply ended as if it were whole")
		}
		s.get("/v1/backup").is(200)
	})
}
