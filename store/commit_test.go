package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot/allot/internal/storage"
)

var errDisk = errors.New("write /secret/allot.db: no space left on device")

func TestWritesDuringACommitShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openStore(t)
		gate := make(chan struct{})
		disk.set(faults{gate: gate})
		_, _, before := disk.snapshot()
		var results []chan error
		for i := range 50 {
			results = append(results, begin(func() error { return register(s, fmt.Sprint(i)) }))
			synctest.Wait()
		}
		gate <- struct{}{}
		synctest.Wait()
		wantEqual(t, "replies to the first and second write", [2]int{len(results[0]), len(results[1])}, [2]int{1, 0})
		close(gate)
		for i, result := range results {
			wantError(t, <-result, nil, "")
			wantEqual(t, "stored", disk.has(fmt.Sprint("agent/", i)), true)
		}
		_, _, after := disk.snapshot()
		wantEqual(t, "commits", after-before, 2)
	})
}

func TestNoReplyRunsAheadOfTheDisk(t *testing.T) {
	for name, c := range map[string]struct {
		call func(*Store) error
		want error
	}{
		"a read":  {func(s *Store) error { return lookUp(s, "a") }, nil},
		"a retry": {func(s *Store) error { return register(s, "a") }, nil},
		"a refusal": {func(s *Store) error {
			return update(s, func(st *State) error { return addAgent(st, "a", "cpus:1") })
		}, ErrConflict},
		"a subscription": {func(s *Store) error {
			_, _, err := s.Subscribe(context.Background(), "f")
			return err
		}, ErrNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, disk := openStore(t)
				gate := make(chan struct{})
				disk.set(faults{gate: gate})
				begin(func() error { return register(s, "a") })
				synctest.Wait()
				result := begin(func() error { return c.call(s) })
				synctest.Wait()
				early := len(result)
				close(gate)
				wantEqual(t, "replies before the commit", early, 0)
				wantError(t, <-result, c.want, "")
			})
		})
	}
}

func TestFailedCommit(t *testing.T) {
	for _, applied := range []bool{false, true} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { failCommit(t, applied) })
		})
	}
}

func failCommit(t *testing.T, applied bool) {
	s, disk := openStore(t)
	check(register(s, "kept"))
	gate := make(chan struct{})
	disk.set(faults{commit: errDisk, applied: applied, gate: gate})
	first := begin(func() error { return register(s, "first") })
	synctest.Wait()
	queued := begin(func() error { return register(s, "queued") })
	synctest.Wait()
	reader := begin(func() error { return lookUp(s, "queued") })
	synctest.Wait()
	close(gate)

	err := <-first
	wantError(t, err, ErrUnavailable, "outcome is unknown")
	wantEqual(t, "the reply names the file", strings.Contains(err.Error(), "secret"), false)
	wantError(t, <-queued, ErrUnavailable, "")
	wantError(t, <-reader, ErrNotFound, "")

	time.Sleep(time.Minute)
	wantError(t, s.Ready(), ErrUnavailable, "storage is failing")
	wantError(t, register(s, "late"), ErrUnavailable, "")
	wantError(t, s.Sync(&Mirror{}), ErrUnavailable, "")
	wantError(t, lookUp(s, "kept"), nil, "")
	wantEqual(t, "the write in doubt is shown", lookUp(s, "first") == nil, applied)

	disk.set(faults{})
	time.Sleep(2 * retryEvery)
	wantError(t, s.Ready(), nil, "")
	wantError(t, register(s, "late"), nil, "")
	wantError(t, lookUp(s, "queued"), ErrNotFound, "")
	wantEqual(t, "the write in doubt is shown", lookUp(s, "first") == nil, applied)
}

func TestReadsAreRefusedWhileNothingCanBeLoaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openStore(t)
		disk.set(faults{commit: errDisk, load: errDisk})
		wantError(t, register(s, "a"), ErrUnavailable, "")
		wantError(t, lookUp(s, "a"), ErrUnavailable, "")
		disk.set(faults{})
		time.Sleep(2 * retryEvery)
		wantError(t, lookUp(s, "a"), ErrNotFound, "")
		wantError(t, s.Ready(), nil, "")
	})
}

func TestRecoveryVoidsOffersAndPlans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openStore(t)
		var old, fresh *Offer
		var stale *Plan
		check(register(s, "a"))
		check(update(s, func(st *State) error {
			check(addFramework(st, "f", ModeOffers, "eng"))
			old = offer(st, "eng", "cpus:1")
			stale, _ = planOffer(st, "eng", "cpus:1")
			return nil
		}))
		disk.set(faults{commit: errDisk})
		wantError(t, register(s, "b"), ErrUnavailable, "")
		disk.set(faults{})
		time.Sleep(2 * retryEvery)

		check(s.Apply(stale))
		wantEqual(t, "offers of the stale plan", stale.Offers, 0)
		wantError(t, update(s, func(st *State) error {
			fresh = offer(st, "eng", "cpus:1")
			_, err := st.Accept("f", []string{old.ID()}, nil, 0)
			return err
		}), ErrOfferGone, old.ID())
		wantEqual(t, "the new id sorts last", fresh.ID() > old.ID(), true)
	})
}

func TestPanicInUpdateCommitsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openStore(t)
		check(register(s, "kept"))
		func() {
			defer func() { wantEqual(t, "the panic reaches the caller", recover() != nil, true) }()
			_ = update(s, func(st *State) error {
				check(addAgent(st, "half", "cpus:1"))
				panic("bug")
			})
		}()
		wantError(t, lookUp(s, "half"), ErrNotFound, "")
		time.Sleep(2 * retryEvery)
		wantError(t, register(s, "next"), nil, "")
		wantEqual(t, "stored", [2]bool{disk.has("agent/kept"), disk.has("agent/half")}, [2]bool{true, false})
	})
}

func TestCloseCommitsWhatIsQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, gate := newDisk(), make(chan struct{})
		s := must(Open(t.Context(), disk, testOptions, noObserver{}))
		disk.set(faults{gate: gate})
		begin(func() error { return register(s, "first") })
		synctest.Wait()
		queued := begin(func() error { return register(s, "queued") })
		synctest.Wait()
		closed := begin(s.Close)
		synctest.Wait()
		close(gate)
		wantError(t, errors.Join(<-closed, <-queued), nil, "")
		wantEqual(t, "stored", disk.has("agent/queued"), true)
		wantError(t, register(s, "late"), ErrUnavailable, "shutting down")
	})
}

func TestRecordsThatMakeNoSenseStopTheStart(t *testing.T) {
	for _, c := range []struct{ key, old, changed, want string }{
		{"agent/a", `"cpus":8`, `"cpus":1`, "has no room"},
		{"agent/a", `"id":"a"`, `"id":"b"`, "is stored as"},
		{"agent/a", `"active"`, `"asleep"`, "asleep"},
		{"agent/a", `}}`, ``, "agent/a"},
		{"task/0000000000000001", `"framework_id":"f"`, `"framework_id":"g"`, "no framework"},
		{"task/0000000000000001", "TASK_STAGING", "TASK_ODD", "TASK_ODD"},
		{"volume/v", "", "{}", "no known kind"},
	} {
		t.Run(c.want, func(t *testing.T) {
			s, disk := openStore(t)
			check(register(s, "a"))
			check(update(s, func(st *State) error {
				check(addFramework(st, "f", ModeOffers, "eng"))
				launch(st, "eng", "t", "cpus:2")
				return nil
			}))
			_, records, _ := disk.snapshot()
			records[c.key] = []byte(strings.Replace(string(records[c.key]), c.old, c.changed, 1))
			damaged := &fakeDisk{records: records}
			_, err := Open(t.Context(), damaged, testOptions, noObserver{})
			wantError(t, err, storage.ErrDamaged, c.want)
			wantEqual(t, "commits", damaged.commits, 0)
		})
	}
}

func TestWritersWaitWhileTheQueueIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, disk := openStore(t)
		gate := make(chan struct{})
		disk.set(faults{gate: gate})
		begin(func() error { return register(s, "first") })
		synctest.Wait()
		begin(func() error {
			return update(s, func(st *State) error {
				for range maxQueuedWrites + 1 {
					st.save(epochRecord{Epoch: st.epoch})
				}
				return nil
			})
		})
		synctest.Wait()
		late := begin(func() error { return register(s, "late") })
		synctest.Wait()
		var early error
		s.Peek(func(st *State) { _, early = st.Agent("late") })
		close(gate)
		wantError(t, early, ErrNotFound, "")
		wantError(t, <-late, nil, "")
	})
}
