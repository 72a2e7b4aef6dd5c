package store

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/allot/allot/internal/storage"
)

// The keys of stored records start with their kind.
const (
	agentKind     = "agent"
	frameworkKind = "framework"
	roleKind      = "role"
	taskKind      = "task"
	commandKind   = "command"
	meterKind     = "meter"
	pastKind      = "past"
	usageKind     = "usage"
	epochKind     = "epoch"
)

var recordOptions = json.JoinOptions(jsonv1.FormatDurationAsNano(true), json.Deterministic(true), json.RejectUnknownMembers(true))

// record is a value that is stored, as JSON.
type record interface {
	key() string
}

type epochRecord struct {
	Epoch uint64 `json:"epoch"`
	// Padding is what a probe writes, until the start that follows it.
	Padding string `json:"padding,omitzero"`
}

func (a *Agent) key() string        { return agentKind + "/" + a.ID }
func (f *Framework) key() string    { return frameworkKind + "/" + f.ID }
func (r *RoleSettings) key() string { return roleKind + "/" + r.Role }
func (epochRecord) key() string     { return epochKind }

func (r *reading) key() string {
	return meterKind + "/" + r.Framework + "/" + string(r.Type) + "/" + r.Role + keySuffix("user", r.User) + keySuffix("model", r.GPUModel)
}
func (p *pastRecord) key() string {
	return pastKind + "/" + p.Framework + "/" + p.Role + keySuffix("user", p.User)
}

// keySuffix follows a role, which has no spaces, in a key.
func keySuffix(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + "=" + url.QueryEscape(value)
}

func (u *DailyUsage) key() string { return usageKind + "/" + u.Day.Format(time.DateOnly) }

// Tasks are keyed by age, so that a commit of new ones touches few pages.
func (t *Task) key() string          { return keyByAge(taskKind, t.Seq) }
func (c *commandRecord) key() string { return keyByAge(commandKind, c.Seq) }

func keyByAge(kind string, seq uint64) string {
	return kind + "/" + hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), seq))
}

// write is a record on its way to storage, or out of it.
type write struct {
	record record
	erase  bool
}

func (s *State) save(r record)  { s.queue(write{r, false}) }
func (s *State) erase(r record) { s.queue(write{r, true}) }

// saveSums queues the records that many changes add to, each once.
func (s *State) saveSums() {
	s.saveMeters()
	s.savePasts()
}

// Version rises with each change that is stored. It is for package allocation only.
func (s *State) Version() uint64 { return s.version }

func (s *State) queue(w write) {
	s.version++
	if s.durable {
		s.writes = append(s.writes, w)
	}
}

// encode turns writes into a batch: sorted by key, with only the last write of each.
func encode(writes []write) ([]storage.Entry, error) {
	type keyed struct {
		key   string
		order int
	}
	keys := make([]keyed, len(writes))
	for i, w := range writes {
		keys[i] = keyed{w.record.key(), i}
	}
	slices.SortFunc(keys, func(a, b keyed) int { return cmp.Or(strings.Compare(a.key, b.key), cmp.Compare(b.order, a.order)) })
	keys = slices.CompactFunc(keys, func(a, b keyed) bool { return a.key == b.key })
	batch, errs := make([]storage.Entry, len(keys)), make([]error, len(keys))
	marshal := func(from, to int) {
		for i, k := range keys[from:to] {
			batch[from+i].Key = k.key
			if !writes[k.order].erase {
				batch[from+i].Value, errs[from+i] = json.Marshal(writes[k.order].record, recordOptions)
			}
		}
	}
	// Encoding is most of a large commit, and everyone is waiting for it.
	const piece = 512
	var workers sync.WaitGroup
	for from := piece; from < len(keys); from += piece {
		workers.Go(func() { marshal(from, min(from+piece, len(keys))) })
	}
	marshal(0, min(piece, len(keys)))
	workers.Wait()
	return batch, errors.Join(errs...)
}
