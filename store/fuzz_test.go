package store

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/allot/allot/internal/storage"
)

// FuzzRole checks that a role which is accepted is safe in a path, and can enter and leave the tree.
func FuzzRole(f *testing.F) {
	for _, seed := range []string{"*", "eng", "eng/ml", "größe/一", "a//b", "/a", "a/..", "a/*", "-a", "a b", "a\x00", "\xff", strings.Repeat("a/", maxRoleDepth) + "a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		s := NewState(testOptions, time.Unix(1e9, 0))
		err := addFramework(s, "f", ModeTasks, name)
		wantEqual(t, "whether a framework may have the role", err == nil, CheckRole(name) == nil)
		if err != nil {
			wantEqual(t, "roles after a refusal", s.roles.Len(), 0)
			return
		}
		wantEqual(t, "the role as a path", path.Clean("/"+name), "/"+name)
		wantEqual(t, "roles in the tree", s.roles.Len(), strings.Count(name, "/")+1)
		for _, ancestor := range s.roles.Keys() {
			check(CheckRole(ancestor))
		}
		check(s.Check())
		check(s.RemoveFramework("f"))
		wantEqual(t, "roles that are left", s.roles.Len(), 0)
	})
}

// FuzzConstraints checks that constraints which are accepted can be stored, and mean what they say.
func FuzzConstraints(f *testing.F) {
	f.Add(`[{"attribute":"rack","op":"in","values":["r2","r1"]},{"attribute":"rack","op":"not_in","values":[""]}]`, "r1")
	f.Add(`[{"attribute":"rack","op":"exists"},{"attribute":"zone","op":"not_exists"}]`, "")
	f.Add(`[{"attribute":"rack","op":"matches","values":["(?i)r[0-9]+|x","\\Qa.b\\E{2}"]}]`, "R12")
	f.Add(`[{"attribute":"rack","op":"matches","values":["a)|(b"]}]`, "b")
	f.Add(`[{"attribute":"rack","op":"matches","values":["\\Qa","\\Qb\\E"]}]`, "a")
	f.Fuzz(func(t *testing.T, text, rack string) {
		var parsed, again Constraints
		if json.Unmarshal([]byte(text), &parsed) != nil || !utf8.ValidString(rack) {
			return
		}
		check(parsed.check())
		check(json.Unmarshal(must(json.Marshal(parsed)), &again))
		wantEqual(t, "equal after storing", parsed.equal(again) && bytes.Equal(parsed.AppendKey(nil), again.AppendKey(nil)), true)
		a := &Agent{AgentSpec: AgentSpec{ID: "a", Attributes: map[string]string{"rack": rack}}}
		for _, c := range parsed {
			wantEqual(t, c.String(), c.holds(a), holdsPlainly(c.form, a))
		}
	})
}

// holdsPlainly tries each value by itself, with no sorting and no joined pattern.
func holdsPlainly(form constraintForm, a *Agent) bool {
	value, exists := a.Attribute(form.Attribute)
	listed := exists && slices.Contains(form.Values, value)
	matches := exists && form.Op == opMatches && slices.ContainsFunc(form.Values, func(pattern string) bool {
		compiled := regexp.MustCompile(pattern)
		compiled.Longest()
		return slices.Equal(compiled.FindStringIndex(value), []int{0, len(value)})
	})
	return map[operator]bool{opExists: exists, opNotExists: !exists, opIn: listed, opNotIn: !listed, opMatches: matches}[form.Op]
}

// soundRecords returns records of every kind, and the time at which they were written.
func soundRecords() (map[string][]byte, time.Time) {
	s := must(new(records).restore(timedOptions(testHalfLife), time.Unix(1e9, 0)))
	s.save(epochRecord{Epoch: 1})
	s.save(&RoleSettings{Role: "eng", Weight: 2, Guarantees: *scalars("cpus:2"), Limits: *limits("gpus:2")})
	check(addAgent(s, "a", "cpus:8;gpus:2;ports:[1-9];cpus(eng):2"))
	check(addFramework(s, "f", ModeOffers, "eng/ml", "ops"))
	check(addFramework(s, "g", ModeTasks, "ops"))
	check(addFramework(s, "gone", ModeTasks, "ops"))
	launch(s, "eng/ml", "reserved", "cpus(eng):1;ports:[1-2]")
	launch(s, "ops", "whole", "cpus:1;gpus:1")
	launch(s, "ops", "part", "gpus:0.5")
	check(submit(s, "gone", taskSpec("ended", "cpus:1")))
	check(s.RemoveFramework("gone"))
	s.Advance(s.now.Add(day))
	must(s.PatchTask("f", "whole", TaskPatch{TimeLimit: new(day + time.Minute)}))
	launch(s, "ops", "done", "cpus:1")
	must(s.UpdateTask("f", "done", TaskFinished, ""))
	leased := taskSpec("leased", "cpus:1")
	leased.Lease, leased.Shape.Constraints = time.Minute, Constraints{must(NewConstraint("id", "matches", []string{"a+"}))}
	_, _, err := s.Submit("g", []TaskSpec{leased, taskSpec("mate", "cpus:1")}, true)
	check(err)
	must(s.SetMaintenance("a", &Window{Start: s.now.Add(time.Minute), Duration: time.Minute}))
	must(s.UpdateAgent("a", AgentPatch{DisabledGPUs: &[]int{1}}))
	check(setUser(s, "f", "ana"))
	s.saveSums()
	stored := map[string][]byte{}
	for _, entry := range must(encode(s.writes)) {
		if entry.Value != nil {
			stored[entry.Key] = entry.Value
		}
	}
	return stored, s.now
}

func restoreRecords(stored map[string][]byte, options Options, now time.Time) (*State, error) {
	var rs records
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if err := rs.decode(key, stored[key]); err != nil {
			return nil, err
		}
	}
	return rs.restore(options, now)
}

// FuzzRecords sets one record among sound ones, or with no value removes it.
// The load must refuse them as damaged, or give books that balance, then and an hour later.
func FuzzRecords(f *testing.F) {
	sound, now := soundRecords()
	must(restoreRecords(sound, timedOptions(testHalfLife), now))
	for _, key := range slices.Sorted(maps.Keys(sound)) {
		f.Add(key, sound[key])
		f.Add(key, []byte{})
		f.Add(key, bytes.Replace(sound[key], []byte(`"gang":`), []byte(`"gang":9`), 1))
		f.Add(key, bytes.Replace(sound[key], []byte(`"disabled_gpus":[`), []byte(`"disabled_gpus":[2,`), 1))
		f.Add(key, bytes.Replace(sound[key], []byte(`"disabled_gpus":[`), []byte(`"disabled_gpus":[1,`), 1))
		f.Add(key, bytes.Replace(sound[key], []byte(`"gpu_indices":[`), []byte(`"gpu_indices":[1,`), 1))
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		stored := maps.Clone(sound)
		stored[key] = value
		if len(value) == 0 {
			delete(stored, key)
		}
		s, err := restoreRecords(stored, timedOptions(testHalfLife), now)
		if errors.Is(err, storage.ErrDamaged) {
			return
		}
		check(err)
		wantEqual(t, "faults after the load", s.Check(), nil)
		s.Advance(now.Add(time.Hour))
		wantEqual(t, "faults an hour later", s.Check(), nil)
		must(encode(s.writes))
	})
}
