package trace

import (
	"regexp"
	"strings"
	"testing"
)

const swfLog = `; Computer: made up
; UnixStartTime: 1900000000
; MaxNodes: 2
; MaxProcs: 4
;
1   0  9 100   3 -1 -1  4 600 -1 1  7 1 -1 -1 -1 -1 -1
2 5.5  0 61.5  2 -1 -1 -1  60 -1 0  8 1 -1 -1 -1 -1 -1
3   6 -1  -1  -1 -1 -1  1  -1 -1 5 -1 1 -1 -1 -1 -1 -1
`

const swfJobs = `2030-03-17 17:46:40
4x 7/1 in 7 at 0s for 1m40s: cpus:1 within 10m0s gang
2x 8/2 in 8 at 5.5s for 1m1.5s: cpus:1 within 1m1.5s gang
1x */3 in * at 6s for 1s: cpus:1
`

func TestSWF(t *testing.T) {
	const short = "f: line 8: a job whose run time is unknown or under a second runs for 1 s"
	for name, text := range map[string]string{
		"clean":         swfLog,
		"mark and CRLF": "\ufeff" + strings.ReplaceAll(swfLog, "\n", "\r\n"),
		"tabs":          regexp.MustCompile(` +`).ReplaceAllString(swfLog, "\t"),
		"lower case":    strings.ToLower(swfLog) + "\n \n",
	} {
		wantText(t, name, describe(parse(text, Options{})), swfJobs+short)
	}
	wantText(t, "a title", describe(parse(strings.Replace(swfLog, "; Computer:", "Our log of 2030", 1), Options{})),
		swfJobs+"f: line 1: text above the first job is left out\n"+short)
	const more = "1 0 9 50 3 -1 -1 4 600 -1 2 7 1 -1 -1 -1 -1 -1\n" +
		"4 7 0 5 -1 -1 -1 -1 9 -1 5 7 1 -1 -1 -1 -1 -1\n5 -1 0 5 1 -1 -1 1 9 -1 1 7 1 -1 -1 -1 -1 -1\n"
	wantText(t, "lines that are no jobs", describe(parse(swfLog+more, Options{})), swfJobs+short+`
f: line 9: a part of a job that is listed whole is left out
f: line 10 and 1 more: a job whose processors or submit time are unknown is left out`)
}

func TestAnSWFLogNamesItsMachine(t *testing.T) {
	_, jobs, _ := strings.Cut(swfLog, ";\n")
	for head, want := range map[string]string{
		"; MaxNodes: 2\n; MaxProcs: 3\n":  "cpus:1 cpus:1 cpus:1",
		"; MaxNodes: 2\n; MaxProcs: -1\n": "cpus:1 cpus:1",
		"":                                "f names no hosts and no MaxProcs, so --nodes is needed",
		"; MaxProcs: 2000000\n":           "f has 2000000 processors, and the limit is 1000000 agents; give larger ones with --nodes",
	} {
		trace, err := parse(head+jobs, Options{})
		if err != nil {
			t.Fatal(err)
		}
		cluster, err := trace.Cluster()
		if err != nil {
			wantText(t, head, err.Error(), want)
			continue
		}
		var sizes []string
		for _, node := range cluster.Nodes {
			sizes = append(sizes, node.Resources.String())
		}
		wantText(t, head, strings.Join(sizes, " "), want)
	}
}

func TestBadSWF(t *testing.T) {
	for text, want := range map[string]string{
		"; MaxProcs: 4\n":                            "line 1: the file has no tasks",
		swfLog + "4 7 0 5":                           "line 9: a job in the Standard Workload Format has 18 fields split by spaces, and this has 4",
		strings.Replace(swfLog, "61.5", "61,5", 1):   `line 7: field 4: "61,5" is not a number`,
		strings.Replace(swfLog, "61.5", "1e12", 1):   "line 7: run time: 1000000000000 is more than 80 years",
		strings.Replace(swfLog, "4 600", "1.5 6", 1): "line 6: processors: 1.5 is not a whole number",
		strings.Replace(swfLog, "\n2 ", "\n1 ", 1):   "line 7: the job 1 is on line 6 too",
	} {
		wantError(t, text, Options{}, want)
	}
}
