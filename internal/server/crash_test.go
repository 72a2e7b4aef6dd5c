package server

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// auditFolder checks that the books in a data folder balance.
func auditFolder(t *testing.T, dir string) {
	t.Helper()
	settings, err := config.Load(nil)
	check(t, err)
	file, err := storage.OpenBolt(dir)
	check(t, err)
	books, err := store.Open(t.Context(), file, settings.Store, metricsx.NewRecorder())
	check(t, err)
	defer func() { check(t, books.Close()) }()
	check(t, books.View(t.Context(), (*store.State).Check))
}

func TestKilledAtRandomMoments(t *testing.T) {
	t.Parallel()
	const kills, killsPerFolder = 50, 10
	random := rand.New(rand.NewPCG(7, 7))
	// A new folder now and then keeps the starts quick.
	for range kills / killsPerFolder {
		dir := t.TempDir()
		server := startProcess(t, "--work_dir="+dir)
		load := newWorkload(server.client)
		for i := range killsPerFolder {
			if i > 0 {
				server = startProcess(t, "--work_dir="+dir)
			}
			stop := load.start(server)
			load.awaitRounds(1)
			time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
			server.kill()
			stop()
		}
		auditFolder(t, dir)
		server = startProcess(t, "--work_dir="+dir, byHand)
		load.verify(server.client)
		server.stop()
	}
}
