package handlers_test

import (
	"strings"
	"testing"
	"time"
)

func (r *reply) reads(text string) {
	r.t.Helper()
	r.is(200).expect(string(r.body) == text, "want\n"+text)
}

func TestUsageTypesSumToTheTotal(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:8;mem:64;disk(eng):10")
		s.submitter("f", "eng")
		s.post(tasks, `{"tasks": [{"resources": "cpus:1;disk:5"}, {"resources": "cpus:2", "preemptible": true}, {"resources": "cpus:4"}]}`).is(201)
		s.run()
		s.get("/v1/usage?group_by=type").ok(`{"groups": [
			{"key": {"type": "dedicated"}, "tasks": 1, "resources": {"cpus": 1, "disk": 5}},
			{"key": {"type": "free_pool"}, "tasks": 1, "resources": {"cpus": 2}},
			{"key": {"type": "quota"}, "tasks": 1, "resources": {"cpus": 4}}]}`)
		s.get("/v1/usage").reads(`{"groups":[{"key":{},"tasks":3,"resources":{"cpus":7,"disk":5}}]}` + "\n")
	})
}

func TestUsageIsGroupedAndFiltered(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", `{"id": "a", "resources": "cpus:7", "attributes": {"rack": "r1"}}`).is(201)
		s.submitter("f", "eng", "eng/ml", "engine")
		s.post(tasks, `{"tasks": [
			{"role": "eng", "resources": "cpus:1", "labels": {"team": "x"}}, {"role": "eng/ml", "resources": "cpus:2", "labels": {"team": "y"}},
			{"role": "engine", "resources": "cpus:4"}, {"role": "eng", "resources": "cpus:8"}]}`).is(201)
		s.run()
		s.get("/v1/usage?group_by=label:team,attribute:rack,agent,framework,state&format=csv").reads(
			"label:team,attribute:rack,agent,framework,state,tasks,cpus,mem,disk,gpus\n" +
				",r1,a,f,TASK_STAGING,1,4,0,0,0\nx,r1,a,f,TASK_STAGING,1,1,0,0,0\ny,r1,a,f,TASK_STAGING,1,2,0,0,0\n")
		for filter, cpus := range map[string]string{
			"role=eng": "3", "role=eng/ml&role=engine": "6", "label:team=y": "2", "label=team:x": "1", "label:team=": "4",
			"attribute:rack=r1&agent=a&framework=f&type=quota": "7", "state=TASK_PENDING": "8", "state=active&role=eng": "11",
			"state=pending&group_by=attribute:rack": "8",
		} {
			s.get("/v1/usage?" + filter).ok(`{"groups": [{"resources": {"cpus": ` + cpus + `}}]}`)
		}
		s.get("/v1/usage?attribute:rack=r2").ok(`{"groups": []}`)
	})
}

func TestUsageInCSVStaysText(t *testing.T) {
	session(t, "", func(s *server) {
		s.submitter("f", "@eng")
		for _, label := range []string{`=1+1`, ` +1`, `-1`, `a;=1`, `a-b,\"c\"`} {
			s.post(tasks, `{"resources": "cpus:0.5;fpga:1", "labels": {"k": "`+label+`"}}`).is(201)
		}
		s.get("/v1/usage?state=pending&group_by=role,label:k&format=csv").withHeader("Content-Type", "text/csv; charset=utf-8").reads(
			`role,label:k,tasks,cpus,mem,disk,gpus,fpga
'@eng,' +1,1,0.5,0,0,0,1
'@eng,'-1,1,0.5,0,0,0,1
'@eng,'=1+1,1,0.5,0,0,0,1
'@eng,"a-b,""c""",1,0.5,0,0,0,1
'@eng,a;'=1,1,0.5,0,0,0,1
`)
	})
}

func TestGPUSecondsAcrossARestart(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2;gpus:8")
		s.submitter("f", "a", "b")
		s.post(tasks, `{"tasks": [{"role": "a", "resources": "cpus:1;gpus:8"}, {"role": "b", "resources": "cpus:1"}]}`).is(201)
		s.run()
		s.pass(50 * time.Second)
		s.restart()
		s.pass(50 * time.Second)
		s.get("/v1/usage/history?group_by=role").ok(`{"groups": [
			{"key": {"role": "a"}, "resource_seconds": {"cpus": 100, "gpus": 800}},
			{"key": {"role": "b"}, "resource_seconds": {"cpus": 100, "gpus": null}}]}`)
	})
}

func TestHistorySplitsAtMidnightAndOutlivesItsFramework(t *testing.T) {
	session(t, "", func(s *server) {
		s.agent("a", "cpus:2")
		s.submitter("f", "eng/ml")
		s.pass(24*time.Hour - 10*time.Second)
		s.post(tasks, `{"resources": "cpus:2"}`).is(201)
		s.run()
		s.pass(40 * time.Second)
		s.delete("/v1/frameworks/f").is(204)
		s.pass(48 * time.Hour)
		s.get("/v1/usage/history?group_by=day,framework,type&role=eng&format=csv").reads(
			"day,framework,type,cpus_seconds,mem_seconds,disk_seconds,gpus_seconds\n2000-01-01,f,quota,20,0,0,0\n2000-01-02,f,quota,60,0,0,0\n")
		for query, seconds := range map[string]string{"": "80", "to=2000-01-01": "20", "from=2000-01-02&to=2000-01-02": "60"} {
			s.get("/v1/usage/history?" + query).ok(`{"groups": [{"resource_seconds": {"cpus": ` + seconds + `}}]}`)
		}
		s.get("/v1/usage/history?framework=g").ok(`{"groups": []}`)
	})
}

func TestHistoryThatCannotBeReadNamesNoFile(t *testing.T) {
	session(t, "", func(s *server) {
		s.disk.failing.Store(true)
		r := s.get("/v1/usage/history").fails(503, "unavailable", "past days cannot be read")
		r.expect(!strings.Contains(string(r.body), "secret"), "it names a file")
	})
}

func TestBadUsageQueries(t *testing.T) {
	session(t, "", func(s *server) {
		for target, field := range map[string]string{
			"?group_by=day": "group_by", "?group_by=role,role": "group_by", "?group_by=label:": "group_by", "?format=xml": "format",
			"?type=spot": "type", "?state=finished": "state", "?state=x": "state", "?role=a//b": "role", "?label=x": "label", "?label:=x": "label:",
			"/history?group_by=agent": "group_by", "/history?agent=a": "agent", "/history?from=1/2/2000": "from",
			"/history?from=2000-01-02&to=2000-01-01": "to",
		} {
			s.get("/v1/usage" + target).invalid(field)
		}
	})
}
