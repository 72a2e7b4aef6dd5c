package trace

import (
	"strings"
	"testing"
)

func TestJobsGetTheirUsers(t *testing.T) {
	const sacct = "JobID|User|Account|Submit|Elapsed|NCPUS\n1|ana|ml|2030-03-01T09:00:00|01:00|1\n2|ben|ml|2030-03-01T09:00:00|01:00|1\n"
	for _, c := range []struct {
		text    string
		columns Columns
		want    string
	}{
		{"id,role,submit_time,duration_seconds,cpus,user,job\n" +
			"1,a,0,1,1,ana,\n2,b,0,1,1,ana,\n3,a,0,1,1,ben,\n4,a,0,1,1,,\n5,a,0,1,1,ana,train\n5,a,0,1,1,ben,train\n", nil,
			"ana@a=ana ana@b=ana ben@a=ben a= train=ana train.2=ben"},
		{sacct, nil, "ml_ana=ana ml_ben=ben"},
		{sacct, Columns{"role": "Account"}, "ana@ml=ana ben@ml=ben"},
		{"1 0 -1 9 1 -1 -1 1 9 -1 1 7 1 -1 -1 -1 -1 -1\n2 0 -1 9 1 -1 -1 1 9 -1 1 -1 1 -1 -1 -1 -1 -1\n", nil, "7=7 _="},
	} {
		trace, err := parse(c.text, Options{Columns: c.columns})
		if err != nil {
			t.Fatal(err)
		}
		var jobs []string
		for _, job := range trace.Jobs {
			jobs = append(jobs, job.ID+"="+job.User)
		}
		wantText(t, c.text, strings.Join(jobs, " "), c.want)
	}
}

func TestGangTermsModelsAndUsersInARow(t *testing.T) {
	const header = "id,role,submit_time,duration_seconds,gpus,gang,same,end_together,gpu_model,user\n"
	for rows, want := range map[string]string{
		"g,r,0,1,8,yes,Rack | gpu_model,yes,H100|Tesla T4,\n": `1970-01-01 00:00:00
1x r/g in r at 0s for 1s: gpus:8 where gpu_model in H100, Tesla T4 gang on the same ["rack" "gpu_model"], ending together: true`,
		"g,r,0,1,8,yes,row,,,ana\nh,r,0,1,8,,,,,Ana\n": `1970-01-01 00:00:00
1x ana@r/g in r at 0s for 1s: gpus:8 gang on the same ["row"], ending together: false
1x Ana@r/h in r at 0s for 1s: gpus:8
f: line 2: same: no node has the attribute "row"; give the nodes a column attribute:NAME
f: "Ana" and "ana" are two users, although they look alike`,
		"g,r,0,1,8,,rack,,,\n":      "f: line 2: same and end_together are for a gang; set the column gang to true, or leave them empty",
		"g,r,0,1,8,,,,,\"a\nna\"\n": "f: line 2: user: has a control character, or a space at either end",
	} {
		wantText(t, rows, describe(parse(header+rows, Options{Attributes: []string{"gpu_model", "rack"}})), want)
	}
}
