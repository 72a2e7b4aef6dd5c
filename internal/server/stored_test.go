package server

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"
	bolt "go.etcd.io/bbolt"

	"github.com/allot/allot/internal/access"
	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
)

// expectation is what stored data must answer when it is opened at a given time.
type expectation struct {
	OpenedAt time.Time    `json:"opened_at"`
	Flags    []string     `json:"flags"`
	Calls    []storedCall `json:"calls"`
}

type storedCall struct {
	Call  string         `json:"call"`
	Body  jsontext.Value `json:"body,omitzero"`
	Reply jsontext.Value `json:"reply"`
}

const storedRoot = "testdata/stored"

// TestStoredData keeps the promise that a release opens what earlier ones stored.
// The files of a released format are never rewritten: a new format adds a folder of its own.
func TestStoredData(t *testing.T) {
	t.Parallel()
	for format := 1; format <= storage.Format; format++ {
		name := encode(format)
		folder := filepath.Join(storedRoot, name)
		want := decode[expectation](t, readFile(t, filepath.Join(folder, "expected.json")))
		t.Run(name+"/folder", func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.WriteFile(filepath.Join(dir, dataFile), gunzip(t, filepath.Join(folder, dataFile+".gz")), 0o600))
			checkStored(t, dir, nil, want)
			equal(t, "format after opening", markOf(t, dir), storage.Mark())
		})
		t.Run(name+"/backup", func(t *testing.T) {
			checkStored(t, t.TempDir(), readFile(t, filepath.Join(folder, "allot.backup")), want)
		})
	}
}

func markOf(t *testing.T, dir string) (mark string) {
	db, err := bolt.Open(filepath.Join(dir, dataFile), 0o600, nil)
	check(t, err)
	check(t, errors.Join(db.View(func(tx *bolt.Tx) error {
		mark = string(tx.Bucket([]byte("meta")).Get([]byte("format")))
		return nil
	}), db.Close()))
	return mark
}

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func gunzip(t *testing.T, path string) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(readFile(t, path)))
	check(t, err)
	content, err := io.ReadAll(reader)
	check(t, err)
	return content
}

func checkStored(t *testing.T, dir string, backup []byte, want expectation) {
	synctest.Test(t, func(t *testing.T) {
		// This sets the bubble's clock, so that leases, deadlines and use do not depend on today's date.
		time.Sleep(time.Until(want.OpenedAt))
		api := openStored(t, dir, backup, want.Flags)
		for _, c := range want.Calls {
			reply := serveCall(t, api, c.Call, c.Body)
			equal(t, "status of "+c.Call, reply.Code, http.StatusOK)
			checkCovers(t, c.Call, reply.Body.Bytes(), c.Reply)
		}
	})
}

func serveCall(t *testing.T, api http.Handler, call string, body []byte) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(call, " ")
	reply := httptest.NewRecorder()
	api.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), method, "http://localhost"+path, bytes.NewReader(body)))
	return reply
}

// openStored serves a data folder without a port, after restoring the backup into it if there is one.
func openStored(t *testing.T, dir string, backup []byte, flags []string) http.Handler {
	settings, err := config.Load(append([]string{byHand}, flags...))
	check(t, err)
	file, err := storage.OpenBolt(dir)
	check(t, err)
	if backup != nil {
		check(t, storage.Restore(t.Context(), file, bytes.NewReader(backup)))
	}
	s := &server{
		settings: settings, live: config.NewLive(settings), log: zerolog.Nop(), whitelist: &whitelistFile{},
		exporter: metricsx.NewExporter(nil, &settings.Policy, metricsx.NewRecorder()), guard: &access.Guard{},
	}
	leader, err := s.lead(t.Context(), file)
	check(t, err)
	t.Cleanup(func() { check(t, leader.stop()) })
	return leader
}

// checkCovers compares two JSON values. got may have further fields, since later releases may add some.
func checkCovers(t *testing.T, path string, got, want jsontext.Value) {
	t.Helper()
	switch kind := want.Kind(); {
	case kind == '{' && got.Kind() == kind:
		fields := decode[map[string]jsontext.Value](t, got)
		for name, value := range decode[map[string]jsontext.Value](t, want) {
			checkCovers(t, path+"."+name, fields[name], value)
		}
	case kind == '[' && got.Kind() == kind:
		gots, wants := decode[[]jsontext.Value](t, got), decode[[]jsontext.Value](t, want)
		equal(t, "length of "+path, len(gots), len(wants))
		for i := range min(len(gots), len(wants)) {
			checkCovers(t, path+"."+encode(i), gots[i], wants[i])
		}
	case kind == '"' && got.Kind() == kind:
		equal(t, path, decode[string](t, got), decode[string](t, want))
	default:
		equal(t, path, string(got), string(want))
	}
}
