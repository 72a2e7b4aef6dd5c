package trace

import (
	"strings"
	"testing"
)

const epoch = "1970-01-01 00:00:00\n"

func TestLengthsOfTime(t *testing.T) {
	const head = "id;role;submit_time;duration_seconds;time_limit_seconds;cpus\n"
	for text, want := range map[string]string{
		"10-13:27:06": "253h27m6s", "1-12": "36h0m0s", "1-00:30": "24h30m0s", "2:03:04": "2h3m4s", "100:00:00": "100h0m0s",
		"00:00:01,5": "1.5s", "1 day, 2:03:04": "26h3m4s", "0 days 00:00:07": "7s", "1h30m": "1h30m0s", "90": "1m30s",
	} {
		got := describe(parse(head+"a;r;0;"+text+";"+text+";1", Options{}))
		wantText(t, text, got, epoch+"1x r/a in r at 0s for "+want+": cpus:1 within "+want)
	}
	for _, none := range []string{"", "0", "UNLIMITED", "Partition_Limit"} {
		wantText(t, none, describe(parse(head+"a;r;0;5;"+none+";1", Options{})), epoch+"1x r/a in r at 0s for 5s: cpus:1")
	}
	wantText(t, "MM:SS", describe(parse(head+"a;r;0;05:00;;1\nb;r;0;90:30;;1", Options{})), epoch+`1x r/a in r at 0s for 5m0s: cpus:1
1x r/b in r at 0s for 1h30m30s: cpus:1
f: line 2 and 1 more: duration_seconds: a time such as 05:00 is read as minutes and seconds; if it has hours, write 05:00:00`)
	for text, want := range map[string]string{
		"1:60:00": "is not a number or a length of time", "1-24:00:00": "is not a number or a length of time", "soon": "is not a number",
		"-5": "-5 is negative", "-1h": "is negative", "99999-00:00:00": "more than 80 years",
	} {
		wantError(t, head+"a;r;0;5;"+text+";1", Options{}, "f: line 2: time_limit_seconds: ", want)
	}
}

func wantError(t *testing.T, text string, options Options, parts ...string) {
	t.Helper()
	_, err := parse(text, options)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q gives %v, want %s", text, err, part)
		}
	}
}

func TestColumnsUnderOtherHeaders(t *testing.T) {
	const text = "Jobs of March\nJob,Team Name,Queued,Runtime,Wall,Cores,FPGAs,cpus\na,t,3,00:01:00,120,2,1,9\n"
	given := func(pairs ...string) Options {
		columns := Columns{}
		for _, pair := range append(pairs, "id=job", "Role = team name", "submit-time=Queued", "cpus=Cores") {
			if err := columns.Set(pair); err != nil {
				t.Fatal(err)
			}
		}
		return Options{Columns: columns}
	}
	// The header Job has the ids here, so it does not name frameworks.
	wantText(t, text, describe(parse(text, given("duration_seconds=Runtime", "time_limit_seconds=Wall", "resource:fpga=FPGAs"))),
		epoch+"1x t/a in t at 3s for 1m0s: cpus:2;fpga:1 within 2m0s\n"+`f: these columns are ignored: "cpus"`)
	wantError(t, text, given(), "line 2: the column duration_seconds is missing", "give --column duration_seconds=HEADER")
	wantError(t, text, given("duration_seconds=Run"), `line 2: the column "Run", which was given for duration_seconds, is missing`)
	wantError(t, text, given("duration=Runtime"), `line 2: --column: "duration" is not a column of this form`, "duration_seconds")
	wantError(t, "Team,Queued,Runtime\nt,3,60\n", Options{}, "line 1: this is neither", "give --column NAME=HEADER")
	for _, bad := range []string{"id", "=x", "id=", "ID=other"} {
		if (Columns{"id": "job"}).Set(bad) == nil {
			t.Errorf("%q is taken", bad)
		}
	}
}

func TestAPodsQoSKeepsItsMeaningBesideAnotherRole(t *testing.T) {
	for header, role := range map[string]string{"qos": "BE", "pod_phase": "Pending"} {
		got := strings.Split(describe(parse(pods, Options{Columns: Columns{"role": header}})), "\n")[1]
		wantText(t, header, got, "1x "+role+"/p in "+role+" at 7s for 1s: cpus:1.5;gpus:0.25 where model in A, B preemptible")
	}
}

func TestSizesNeedNoRolesOrTimes(t *testing.T) {
	for text, want := range map[string]string{
		"gpus,count\n0.5,3\n":                                           "3x */2 in * at 0s for 0s: gpus:0.5",
		"id,role,submit_time,gpus\na,r,01/02/2030,1\n":                  "1x */2 in * at 0s for 0s: gpus:1",
		"name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,500,8,2,1000\n": "1x */2 in * at 0s for 1s: cpus:0.5;mem:8;gpus:2",
	} {
		wantText(t, text, describe(parse(text, Options{SizesOnly: true})), epoch+want)
	}
}
