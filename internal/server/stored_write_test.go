package server

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/internal/storage"
)

var rewrite = flag.Bool("rewrite", false, "write the present format's folder under "+storedRoot+" afresh")

// storedSteps leaves every kind of record and field of the present format behind. It ends with
// no offer or hold and with a fresh lease, since a load does not keep those as they were.
var storedSteps = []struct {
	after      time.Duration
	call, body string
}{
	{0, "POST /v1/agents", `[{"id": "gpu-1", "resources": "cpus:8;cpus(eng):2;mem:8192;gpus:4;fpga:2;ports:[31000-31009]",
		"attributes": {"rack": "r1", "gpu_model": "Tesla T4"}},
		{"id": "cpu-1", "resources": "cpus:4;mem:4096"}]`},
	{0, "POST /v1/quotas", `{"role": "eng", "guarantees": "cpus:2", "limits": "gpus:4;gpus@Tesla T4:3"}`},
	{0, "POST /v1/rules", `{"role": "lab", "default_time_limit_seconds": 600, "max_time_limit_seconds": 3600,
		"limits_per_user": "cpus:2;gpus@Tesla T4:1", "max_waiting_tasks_per_user": 10}`},
	{0, "POST /v1/weights", `{"role": "eng", "weight": 2}`},
	{0, "POST /v1/frameworks", `{"id": "train", "name": "train", "user": "Ann Lee", "roles": ["eng/ml"], "mode": "tasks"}`},
	{0, "POST /v1/frameworks", `{"id": "gone", "name": "gone", "user": "bob", "roles": ["ops"], "mode": "tasks"}`},
	{0, "POST /v1/frameworks/gone/tasks", `{"id": "once", "resources": "cpus:4"}`},
	{0, "POST /v1/frameworks/train/tasks", `{"id": "gang", "count": 2, "gang": true, "same": ["rack"], "end_together": true,
		"resources": "gpus:1;fpga:1", "time_limit_seconds": 3600}`},
	{0, "POST /v1/frameworks/train/tasks", `{"tasks": [
		{"id": "long", "resources": "cpus:1;gpus:0.5;ports:2", "time_limit_seconds": 604800, "labels": {"team": "vision"}},
		{"id": "service", "resources": "cpus:1;mem:512", "preemptible": true, "priority": 5},
		{"id": "late", "resources": "cpus:1", "time_limit_seconds": 86390}]}`},
	{0, "POST /v1/allocator/run", ""},
	{20 * time.Minute, "PATCH /v1/frameworks/train/tasks/gang-0", `{"state": "TASK_FINISHED"}`},
	{100 * time.Minute, "PATCH /v1/frameworks/gone/tasks/once", `{"state": "TASK_FINISHED"}`},
	{0, "DELETE /v1/frameworks/gone", ""},
	{22 * time.Hour, "PATCH /v1/frameworks/train/tasks/long", `{"state": "TASK_RUNNING", "time_limit_seconds": 172800}`},
	{0, "PUT /v1/agents/cpu-1/maintenance", `{"start": "2027-02-01T00:00:00Z", "duration_seconds": 3600}`},
	{0, "POST /v1/frameworks/train/tasks", `{"id": "next", "resources": "gpus:4", "time_limit_seconds": 600, "lease_seconds": 60,
		"constraints": [{"attribute": "rack", "op": "exists"}]}`},
	{0, "POST /v1/frameworks", `{"id": "study", "name": "study", "roles": ["lab"], "mode": "tasks"}`},
	{0, "POST /v1/frameworks/study/tasks", `{"id": "ruled", "resources": "cpus:1"}`},
	{0, "PATCH /v1/frameworks/study/tasks/ruled", `{"priority": 3}`},
	{0, "PATCH /v1/frameworks/study", `{"user": "cy"}`},
	{0, "POST /v1/agents", `{"id": "box", "resources": "cpus:2;mem:1024;gpus:2", "heartbeat_timeout_seconds": 1, "instance": "i"}`},
	{0, "PATCH /v1/agents/box", `{"instance": "i", "runner": {"insecure": true, "user": "dee"}, "faults": [{"gpu": 1, "reason": "lost"}]}`},
	{0, "POST /v1/agents/box/work", `{"instance": "i"}`},
	{0, "POST /v1/agents/box/work", `{"instance": "i", "seen": "{version}"}`},
	{0, "POST /v1/frameworks", `{"id": "jobs", "name": "jobs", "user": "dee", "roles": ["jobs"], "mode": "tasks"}`},
	{0, "POST /v1/frameworks/jobs/tasks", `{"id": "sweep", "count": 2, "resources": "mem:64", "requeue": 1,
		"command": {"argv": ["train", "a b"], "cwd": "/home/dee", "env": {"SEED": "1"}, "output": "{index}.log"}}`},
	{0, "POST /v1/frameworks/jobs/tasks", `{"id": "report", "resources": "mem:64", "after": ["sweep-1"], "command": {"argv": ["report"]}}`},
	{0, "POST /v1/allocator/run", ""},
	// The machine is lost and returns, so the sweep has its second attempt.
	{10 * time.Second, "PATCH /v1/agents/box", `{"heartbeat_timeout_seconds": 60}`},
	{0, "POST /v1/agents/box/work", `{"instance": "i"}`},
	{0, "POST /v1/agents/box/work", `{"instance": "i", "seen": "{version}"}`},
	{0, "POST /v1/allocator/run", ""},
	{0, "POST /v1/agents/box/work", `{"instance": "i"}`},
	{0, "POST /v1/agents/box/work", `{"instance": "i", "attempts": [{"key": "{key}", "state": "TASK_FAILED", "exit_code": 3, "message": "no data"}]}`},
	{0, "PATCH /v1/frameworks/train/tasks/next", `{}`},
	// The task "long" is on one of these.
	{0, "PATCH /v1/agents/gpu-1", `{"disabled_gpus": [2, 3], "reason": "ECC errors"}`},
}

// storedQuestions are asked of the server that wrote the data, and must get the same answers from any that loads it.
var storedQuestions = []storedCall{
	{Call: "GET /v1/agents"},
	{Call: "GET /v1/quotas"},
	{Call: "GET /v1/weights"},
	{Call: "GET /v1/rules"},
	{Call: "GET /v1/frameworks"},
	{Call: "GET /v1/frameworks?completed=true"},
	{Call: "GET /v1/tasks"},
	{Call: "GET /v1/frameworks/jobs/tasks/sweep-1"},
	{Call: "GET /v1/frameworks/jobs/tasks/sweep/outcome"},
	{Call: "GET /v1/usage/history?from=2027-01-10&to=2027-01-11&group_by=day,role,framework,user,gpu_model,type"},
	// Retries from before a user, a rule's limit and another priority were given.
	{Call: "POST /v1/frameworks", Body: jsontext.Value(`{"id": "study", "name": "study", "user": "", "roles": ["lab"], "mode": "tasks"}`)},
	{Call: "POST /v1/frameworks/study/tasks", Body: jsontext.Value(`{"id": "ruled", "resources": "cpus:1"}`)},
	// A retry with the limit that was first submitted.
	{
		Call: "POST /v1/frameworks/train/tasks",
		Body: jsontext.Value(`{"id": "long", "resources": "cpus:1;gpus:0.5;ports:2", "time_limit_seconds": 604800, "labels": {"team": "vision"}}`),
	},
	// This brings back a role that had gone, with its past.
	{Call: "POST /v1/weights", Body: jsontext.Value(`{"role": "ops", "weight": 1}`)},
	{Call: "GET /v1/roles"},
}

// TestWriteStoredData checks that what this build writes is read back whole, and with -rewrite keeps it for later builds.
func TestWriteStoredData(t *testing.T) {
	t.Parallel()
	want := expectation{Flags: []string{"--usage_half_life=24h"}}
	var data, backup []byte
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)))
		dir := t.TempDir()
		api := openStored(t, dir, nil, want.Flags)
		do := func(call string, body []byte) []byte {
			reply := serveCall(t, api, call, body)
			if reply.Code >= 300 {
				t.Fatalf("%s: %d %s", call, reply.Code, reply.Body)
			}
			return reply.Body.Bytes()
		}
		var reply []byte
		for _, step := range storedSteps {
			time.Sleep(step.after)
			reply = do(step.call, fillIn(step.body, reply))
		}
		synctest.Wait()
		want.OpenedAt, backup, data = time.Now().UTC(), do("GET /v1/backup", nil), readFile(t, filepath.Join(dir, dataFile))
		for _, question := range storedQuestions {
			question.Reply = do(question.Call, question.Body)
			want.Calls = append(want.Calls, question)
		}
	})
	checkStored(t, t.TempDir(), backup, want)
	if *rewrite && !t.Failed() {
		saveStored(t, filepath.Join(storedRoot, storage.Mark()), data, backup, want)
	}
}

// fillIn replaces {version} and {key} by the first such fields of the reply before.
func fillIn(body string, reply []byte) []byte {
	for _, field := range regexp.MustCompile(`"(version|key)":"([^"]+)"`).FindAllSubmatch(reply, -1) {
		body = strings.ReplaceAll(body, "{"+string(field[1])+"}", string(field[2]))
	}
	return []byte(body)
}

func saveStored(t *testing.T, folder string, data, backup []byte, want expectation) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(data)
	check(t, errors.Join(err, zipper.Close()))
	expected, err := json.Marshal(want, jsontext.WithIndent(" "))
	check(t, err)
	check(t, os.MkdirAll(folder, 0o755))
	for name, content := range map[string][]byte{dataFile + ".gz": zipped.Bytes(), "allot.backup": backup, "expected.json": append(expected, '\n')} {
		check(t, os.WriteFile(filepath.Join(folder, name), content, 0o644))
	}
}
