package trace

import (
	_ "embed"
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

//go:embed testdata/sacct.psv
var sacctLog string

const sacctJobs = `2030-03-01 09:00:00
1x vision/u1/101 in vision/u1 at 0s for 26h30m0s: cpus:8;mem:65536;gpus:2 within 48h0m0s
2x nlp/u2/102 in nlp/u2 at 10m0s for 4h0m21s: cpus:16;mem:64000;gpus:8 within 4h0m21s gang
1x vision/u1/103_1 in vision/u1 at 20m0s for 5m0s: cpus:2;mem:1500
1x vision/u1/103_2 in vision/u1 at 20m0s for 1m0s: cpus:2;mem:1500
1x nlp/u3/105 in nlp/u3 at 4h0m0s for 2h0m0s: cpus:4;mem:16384;gpus:1 within 12h0m0s
f: line 8 and 1 more: a job that never ran is left out
f: line 10: a job that had not ended runs for as long as it had so far`

// sacctWith returns the sample with the named columns only, as a spreadsheet would save it.
func sacctWith(delimiter rune, names string) string {
	header, _, _ := strings.Cut(sacctLog, "\n")
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = delimiter
	for line := range strings.Lines(sacctLog) {
		var cells []string
		for name := range strings.FieldsSeq(names) {
			cells = append(cells, strings.Split(strings.TrimSpace(line), "|")[slices.Index(strings.Split(header, "|"), name)])
		}
		_ = w.Write(cells)
	}
	w.Flush()
	return text.String()
}

func TestSacct(t *testing.T) {
	const few = "AllocTRES Timelimit Elapsed End Submit Account User JobID"
	for name, text := range map[string]string{
		"clean":              sacctLog,
		"sacct -p":           strings.ReplaceAll(sacctLog, "\n", "|\n"),
		"mark and CRLF":      "\ufeff" + strings.ReplaceAll(sacctLog, "\n", "\r\n"),
		"lower case":         strings.ToLower(sacctLog),
		"fewer columns":      sacctWith('|', few),
		"saved with commas":  sacctWith(',', few),
		"a step's id as 101": strings.Replace(sacctLog, "101.0", "101", 1),
		"quotes and bars":    strings.NewReplacer("|Partition|", "|JobName|", "|gpu|", `|"a|b" 5"|`, "|cpu|", `|"|`).Replace(sacctLog),
	} {
		wantText(t, name, describe(parse(text, Options{})), sacctJobs)
	}
	wantText(t, "no TRES or Elapsed", describe(parse(sacctWith('|', "JobID User Submit Start End NNodes NCPUS ReqMem"), Options{})), `2030-03-01 09:00:00
1x u1/101 in u1 at 0s for 26h30m0s: cpus:8;mem:65536
2x u2/102 in u2 at 10m0s for 4h0m21s: cpus:16;mem:64000 gang
1x u1/103_1 in u1 at 20m0s for 5m0s: cpus:2;mem:1500
1x u1/103_2 in u1 at 20m0s for 1m0s: cpus:2;mem:1500
f: line 8 and 1 more: a job that never ran is left out
f: line 10: a job that has neither an End nor an Elapsed is left out`)
}

func TestSacctSizes(t *testing.T) {
	const head = "JobIDRaw|User|Submit|ElapsedRaw|TimelimitRaw|NNodes|NCPUS|ReqMem|ReqTRES|AllocTRES\n1|u|0|60|2|"
	for size, want := range map[string]string{
		"1|2|2147486648Mn|cpu=1|cpu=2,mem=1G,gres/gpu=1":   "1x: cpus:2;mem:1024;gpus:1",
		"1|2|2147486648Mn||":                               "1x: cpus:2;mem:6000",
		"2|4|31000Mn||":                                    "2x: cpus:2;mem:31000",
		"2|4|2252800K||":                                   "2x: cpus:2;mem:1100",
		"1K|2048|0?||":                                     "1024x: cpus:2",
		"||1G|cpu=4,mem=2.50G,node=2,gres/gpu=2|":          "2x: cpus:2;mem:1280;gpus:1",
		"||||cpu=1,gres/gpu:a100=2,gres/gpu:t4=1,energy=9": "1x: cpus:1;gpus:3",
		"||||cpu=10,node=3,gres/gpu=5":                     "3x: cpus:3.333;gpus:1 but 2x cpus:3.333;gpus:2",
	} {
		got := strings.NewReplacer(epoch, "", " u/1 in u at 0s for 1m0s", "", " within 2m0s", "", " gang", "").Replace(describe(parse(head+size, Options{})))
		wantText(t, size, got, want)
	}
}

func TestWhichOfSacctsJobsRan(t *testing.T) {
	const text = `JobID|Account|Submit|Start|Elapsed|State|NCPUS
1|a|0|5|00:00:00|CANCELLED by 7|1
2|a|0|5|00:00:00|COMPLETED|1
3|a|0|5|00:00:09|REQUEUED|1
3|a|14|20|00:00:04|RUNNING|1
3|a|14|20|00:00:30|COMPLETED|1
`
	wantText(t, text, describe(parse(text, Options{})), epoch+`1x a/2 in a at 0s for 1s: cpus:1
1x a/3 in a at 0s for 9s: cpus:1
1x a/3 in a at 14s for 30s: cpus:1
f: has neither NNodes nor AllocTRES, so each job is taken to be on one node
f: line 2: a job that never ran is left out
f: line 5: a job that had not ended runs for as long as it had so far
f: line 6: a job that is listed again counts once`)
}

func TestSacctUnderOptions(t *testing.T) {
	first := func(text string, options Options) string {
		return strings.Split(describe(parse(text, options)), "\n")[1]
	}
	wantText(t, "another role", first(sacctLog, Options{Columns: Columns{"role": "partition"}}),
		"1x u1@gpu/101 in gpu at 0s for 26h30m0s: cpus:8;mem:65536;gpus:2 within 48h0m0s")
	wantText(t, "sizes only", first(sacctWith('|', "JobID AllocTRES"), Options{SizesOnly: true}), "1x */101 in * at 0s for 0s: cpus:8;mem:65536;gpus:2")
}

func TestBadSacct(t *testing.T) {
	_, headless, _ := strings.Cut(sacctLog, "\n")
	for text, want := range map[string]string{
		headless: "run that with -P and without -n",
		"JobID   User  Submit\n------- ----- ------\n1  u  0\n": "run that with -P and without -n",
		sacctWith('|', "JobID Account NCPUS State"):             "line 1: this looks like the output of sacct, but it lacks Submit; Elapsed, or Start and End.",
		sacctWith('|', "Submit Elapsed"):                        "it lacks JobID; AllocTRES or NCPUS; User or Account.",
		strings.Replace(sacctLog, "1-02:30:00", "long", 1):      `line 2: Elapsed: "long" is not a number or a length of time`,
		strings.Replace(sacctLog, "cpu=32", "cpu=many", 1):      `line 5: AllocTRES: "many" is not a number`,
		strings.Replace(sacctLog, "|gpu|", "|a|b|", 1):          "line 2: the row has 15 cells and the header 14",
	} {
		wantError(t, text, Options{}, want)
	}
}
