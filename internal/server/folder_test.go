package server

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/allot/allot/internal/storage"
)

const (
	dataFile = "allot.db"
	// landmark is a hostname by which a record can be found in the file.
	landmark = "landmark.example"
)

func startWithRecord(t *testing.T, dir string) *process {
	server := startProcess(t, "--work_dir="+dir)
	server.do("POST /v1/agents", `{"id": "a1", "hostname": "`+landmark+`", "resources": "cpus:4"}`)
	return server
}

func digests(t *testing.T, dir string) map[string][sha256.Size]byte {
	entries, err := os.ReadDir(dir)
	check(t, err)
	sums := map[string][sha256.Size]byte{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		sums[entry.Name()] = sha256.Sum256(content)
	}
	return sums
}

// checkRefused checks that a start on dir fails for the given reason alone, and writes nothing there.
func checkRefused(t *testing.T, dir, reason string) {
	t.Helper()
	before := digests(t, dir)
	code, message := refusedStart(t, allot(t, "--work_dir="+dir))
	equal(t, "exit code", code, 1)
	mentions(t, message, dir, "untouched")
	// The folder is named after the test, which may be named after the reason.
	message = strings.ReplaceAll(message, dir, "")
	for _, word := range []string{"locked", "damaged", "newer format"} {
		if strings.Contains(message, word) != (word == reason) {
			t.Errorf("the message should say %q and no other reason: %s", reason, message)
		}
	}
	if !maps.Equal(digests(t, dir), before) {
		t.Error("the folder has changed")
	}
}

func TestLockedFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startWithRecord(t, dir)
	checkRefused(t, dir, "locked")
	first.do("POST /v1/agents", `{"id": "a2", "resources": "cpus:4"}`)
}

func TestDamagedFolder(t *testing.T) {
	t.Parallel()
	source, page := t.TempDir(), os.Getpagesize()
	startWithRecord(t, source).stop()
	sound, err := os.ReadFile(filepath.Join(source, dataFile))
	check(t, err)
	flipped := func(at int) []byte {
		content := bytes.Clone(sound)
		content[at] ^= 1
		return content
	}
	for name, content := range map[string][]byte{
		"empty":                 {},
		"cut inside a header":   sound[:100],
		"cut after the headers": sound[:2*page],
		"cut inside a record":   sound[:bytes.Index(sound, []byte(landmark))],
		"garbage":               bytes.Repeat([]byte("not a database\n"), 5000),
		"zeros":                 make([]byte, len(sound)),
		"bit in a record":       flipped(bytes.Index(sound, []byte(landmark))),
		"bit in a key":          flipped(bytes.Index(sound, []byte("agent/a1")) + len("agent/")),
		"bit in header 0":       flipped(64),
		"bit in header 1":       flipped(page + 64),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.WriteFile(filepath.Join(dir, dataFile), content, 0o600))
			checkRefused(t, dir, "damaged")
		})
	}
	t.Run("a sound copy starts", func(t *testing.T) {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, dataFile), sound, 0o600))
		mentions(t, string(startProcess(t, "--work_dir="+dir).do("GET /v1/agents/a1", "")), landmark)
	})
}

func TestNewerFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	startWithRecord(t, dir).stop()
	db, err := bolt.Open(filepath.Join(dir, dataFile), 0o600, nil)
	check(t, err)
	check(t, db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte(strconv.Itoa(storage.Format+1)))
	}))
	check(t, db.Close())
	checkRefused(t, dir, "newer format")
}
