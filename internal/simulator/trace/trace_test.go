package trace

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	header = "id,role,submit_time,duration_seconds,cpus\n"
	clean  = "id,role,submit_time,duration_seconds,cpus,mem,resource:fpga,preemptible\n" +
		"é,eng/ml,2030-03-04 09:00:00,90.5,1.125,2048,1,true\nb,web,2030-03-14 15:30:00,1200,0.5,512,,false\n"
	pods = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n" +
		"p,1500,0,1,250,A|B,BE,Pending,7,7,\nq,1000,64,2,1000,,LS,Running,8,18,8\n"
	sls = `{"num.nodes": 3, "num.racks": 2}
{"job.id": "j", "job.queue.name": "root.a.b", "job.start.ms": "500", "am.memory-mb": 512, "job.tasks": [
 {"count": 2, "container.duration.ms": 4000, "container.yarn.io/gpu": 1},
 {"container.host": "/r/h", "container.start.ms": 4500, "container.end.ms": 8000, "container.type": "reduce"}]}`
	rumen = `[{"jobID": "r", "queue": "q", "submitTime": 1900000000000, "finishTime": -1, "reduceTasks": [], "mapTasks": [{"attempts": [
 {"startTime": -1, "finishTime": -1}, {"hostName": "/r/h", "startTime": 1900000001000, "finishTime": 1900000003000}]}]},
 {"jobID": "killed", "submitTime": 1900000000000, "mapTasks": [{"attempts": []}]}]`
)

func parse(text string, options Options) (*Trace, error) {
	src, err := newSource("f", []byte(text))
	if err != nil {
		return nil, err
	}
	return parseTrace(src, options)
}

func parseNodes(text string) (*Cluster, error) {
	src, err := newSource("f", []byte(text))
	if err != nil {
		return nil, err
	}
	return parseCluster(src, Options{})
}

func describe(t *Trace, err error) string {
	if err != nil {
		return err.Error()
	}
	lines := []string{t.Origin.Format(time.DateTime)}
	for _, b := range t.Batches {
		line := fmt.Sprintf("%dx %s/%s in %s at %v for %v: %v", b.Count, t.Jobs[b.Job].Name, b.ID, b.Role, b.Submit, b.Duration, b.Shape.Request.Resources)
		for _, constraint := range b.Shape.Constraints {
			line += " where " + constraint.String()
		}
		if b.Larger > 0 {
			line += fmt.Sprintf(" but %dx %v", b.Larger, b.LargerShape.Request.Resources)
		}
		if b.TimeLimit > 0 {
			line += fmt.Sprint(" within ", b.TimeLimit)
		}
		if b.Gang {
			line += " gang"
		}
		if len(b.Same) > 0 || b.EndTogether {
			line += fmt.Sprintf(" on the same %q, ending together: %v", b.Same, b.EndTogether)
		}
		if b.Preemptible {
			line += " preemptible"
		}
		lines = append(lines, line)
	}
	for _, host := range t.Hosts {
		lines = append(lines, host.Attributes["rack"]+" "+host.ID)
	}
	return strings.Join(append(lines, t.Notes...), "\n")
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s gives\n%s\nwant\n%s", what, got, want)
	}
}

func TestEachForm(t *testing.T) {
	for text, want := range map[string]string{
		clean: `2030-03-04 09:00:00
1x eng/ml/é in eng/ml at 0s for 1m30.5s: cpus:1.125;mem:2048;fpga:1 preemptible
1x web/b in web at 246h30m0s for 20m0s: cpus:0.5;mem:512`,
		pods: `1970-01-01 00:00:00
1x BE/p in BE at 7s for 1s: cpus:1.5;gpus:0.25 where model in A, B preemptible
1x LS/q in LS at 8s for 10s: cpus:1;mem:64;gpus:2`,
		sls: `1970-01-01 00:00:00
1x j/master in a/b at 500ms for 0s: cpus:1;mem:512
2x j/map1 in a/b at 500ms for 4s: cpus:1;mem:1024;gpus:1
1x j/reduce2 in a/b at 500ms for 3.5s: cpus:1;mem:1024
r h
rack0 node0
rack0 node2
rack1 node1`,
		rumen: `2030-03-17 17:46:40
1x r/master in q at 0s for 0s: cpus:1;mem:1024
1x r/map1 in q at 0s for 2s: cpus:1;mem:1024
r h
f: line 3: the job "killed" is left out, since it has no tasks or some of its times are unknown`,
		strings.Repeat(`{"jobID": "r", "submitTime": 0, "mapTasks": [{"attempts": [{"startTime": 0, "finishTime": 1000}]}]}`+"\n", 3): `1970-01-01 00:00:00
1x r/master in * at 0s for 0s: cpus:1;mem:1024
1x r/map1 in * at 0s for 1s: cpus:1;mem:1024
1x r.2/master in * at 0s for 0s: cpus:1;mem:1024
1x r.2/map1 in * at 0s for 1s: cpus:1;mem:1024
1x r.3/master in * at 0s for 0s: cpus:1;mem:1024
1x r.3/map1 in * at 0s for 1s: cpus:1;mem:1024
f: line 2 and 1 more: an earlier job has the same id, so this one's gets a suffix such as .2`,
		header + "a,web,47546.375,1,1\nb,Web,47547,1,1\n": `1970-01-01 00:00:00
1x web/a in web at 13h12m26.375s for 1s: cpus:1
1x Web/b in Web at 13h12m27s for 1s: cpus:1
f: its times are read as seconds, but look like a spreadsheet's day numbers; if they are, format them as dates
f: "Web" and "web" are two roles, although they look alike`,
		header + "a,r,20300131,1,1\n": `1970-01-01 00:00:00
1x r/a in r at 5638h55m31s for 1s: cpus:1
f: its times are read as seconds, but look like dates without dashes; if they are, write them as 2030-12-31`,
		"id,role,submit_time,duration_seconds,cpus,owner,cpu\na,r,1900000000,1,1,x,y\n": `2030-03-17 17:46:40
1x r/a in r at 0s for 1s: cpus:1
f: these columns are ignored: "owner", "cpu"`,
		"id,role,submit_time,duration_seconds,cpus,GPU,Mem (GB),member\n# a,r,0,1,1,,,\n#7,r,1.9E+09,1,1,2,3,x\n": `2030-03-17 17:46:40
1x r/#7 in r at 0s for 1s: cpus:1
f: these columns are ignored: "GPU" (to count it, name it gpus), "Mem (GB)" (to count it, name it mem, with values in MiB or with a unit), "member"
f: the rows that start with "# " are left out as comments
f: some rows start with "#" and are read as data; a comment starts with "# "
f: some of its times have an "E+", so a spreadsheet may have rounded them; if so, format them as whole numbers`,
		strings.ReplaceAll(header+"a,r,30-03-04,3.600,1\n", ",", "\t"): `2004-03-30 00:00:00
1x r/a in r at 0s for 3.6s: cpus:1
f: its dates are read as day, month and year; if the year comes first, give --date-order ymd
f: "3.600" is read with a decimal point; if the point groups thousands, give --decimal comma`,
		strings.Replace(pods, "8,18,8", "8,2,8", 1): `1970-01-01 00:00:00
1x BE/p in BE at 7s for 1s: cpus:1.5;gpus:0.25 where model in A, B preemptible
1x LS/q in LS at 8s for 1s: cpus:1;mem:64;gpus:2
f: some pods are deleted before they are created, and run for 1 s`,
	} {
		wantText(t, text, describe(parse(text, Options{})), want)
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	dates := func(first, second string) string {
		return swap("2030-03-04 09:00:00", first, "2030-03-14 15:30:00", second)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t"))
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write([]byte(clean))
	_ = zip.Close()
	head, rows, _ := strings.Cut(clean, "\n")
	for name, text := range map[string]string{
		"semicolons":      swap(",", ";"),
		"decimal commas":  swap(",", ";", ".", ",", "2048", "2.048", "1200", "1 200"),
		"thousands":       swap("2048", `"2,048"`),
		"units":           swap("2048", "2 GiB"),
		"mark and CRLF":   "\ufeff" + swap("\n", "\r\n"),
		"CR":              swap("\n", "\r"),
		"UTF-16 and tabs": wide,
		"gzip":            packed.String(),
		"capitals":        strings.ToUpper(strings.ReplaceAll(head, "_", " ")) + "\n" + strings.ReplaceAll(rows, "true", "TRUE"),
		"column order":    regexp.MustCompile(`(?m)^([^,\n]*),(.*)$`).ReplaceAllString(clean, "$2,$1"),
		"padding":         swap(",", " , "),
		"padded quotes":   swap(",web,", `, "web" ,`),
		"empty rows":      swap("\n", "\n\n,,,\n"),
		"title":           "Tasks by role, \"March\n\n" + clean,
		"zones":           dates("2030-03-04T10:00:00+01:00", "2030-03-14 10:30 -0500"),
		"US dates":        dates("3/4/2030 9:00 AM", "3/14/30 3:30:00 pm"),
		"British dates":   dates("04/03/2030 09:00", "14/03/2030 15:30"),
		"German dates":    dates("4.3.2030 9:00", "14.03.2030 15:30:00"),
		"spaced points":   dates("4. 3. 2030 9:00", "14. 3. 2030 15:30"),
		"US with points":  dates("03.04.2030 9:00", "03.14.2030 15:30"),
		"months by name":  dates(`"Monday, March 4th, 2030 at 9:00 am"`, "14-Mar-2030 15:30"),
		"Unix dates":      dates("Mon Mar  4 09:00:00 UTC 2030", `"Thu, 14 Mar 2030 15:30:00 GMT"`),
	} {
		wantText(t, name, describe(parse(text, Options{})), describe(parse(clean, Options{})))
	}
}

func TestOptionsSettleWhatIsAmbiguous(t *testing.T) {
	const text = "id;team;submit_time;duration_seconds;resource:fpga\na;t;01/02/2030;1,500;1\n"
	team := Columns{"role": "team"}
	wantText(t, "dmy", describe(parse(text, Options{Columns: team, DateOrder: dayFirst, Decimal: decimalComma})), "2030-02-01 00:00:00\n1x t/a in t at 0s for 1.5s: fpga:1")
	american := Options{Columns: team, DateOrder: monthFirst, Decimal: decimalPoint, Resources: []string{"FPGA"}}
	wantText(t, "mdy", describe(parse(text, american)), "2030-01-02 00:00:00\n1x t/a in t at 0s for 25m0s: FPGA:1")
}

func TestDateOrderGoesForEverySeparator(t *testing.T) {
	for _, date := range []string{"01/02/03", "01-02-03", "01.02.03"} {
		for order, want := range map[string]string{dayFirst: "2003-02-01", monthFirst: "2003-01-02", yearFirst: "2001-02-03"} {
			got := describe(parse(header+"a,r,"+date+",1,1", Options{DateOrder: order}))
			wantText(t, date+" as "+order, got, want+" 00:00:00\n1x r/a in r at 0s for 1s: cpus:1")
		}
	}
}

func TestBadTracesNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "line 1: this is neither JSON nor a CSV",
		header:                                  "line 1: the file has no tasks",
		"title\nid,role,cpus\n":                 "line 2: the column submit_time is missing",
		"cpus," + header:                        "line 1: the column cpus is there twice",
		header + "\na,r,01/02/2030,1,1\n":       `line 3: submit_time: "01/02/2030" is ambiguous: no date in the column shows whether the day or the month`,
		header + "a,r,0,\"1,500\",1\n":          `line 2: duration_seconds: "1,500" is ambiguous`,
		header + "a,r,0,1,0,5\n":                "line 2: the row has 6 cells",
		header + "a,r,0,-1,1\n":                 "line 2: duration_seconds: -1 is negative",
		header + "a,r,0,NaN,1\n":                `line 2: duration_seconds: "NaN" is not a number`,
		header + "a,r,0,,1\n":                   "line 2: duration_seconds: the cell is empty",
		header + "a,r,0,1,two\n":                `line 2: cpus: "two" is not a number`,
		header + "a,r,0,1,0\n":                  "line 2: the task asks for no resources",
		header + "a,r r,0,1,1\n":                `line 2: the role "r r" contains a space`,
		header + "a,r,0,1,1\na,r,0,1,1\n":       `line 3: the id "a" is on line 2 too`,
		header + "a,r,\"0,1,1\nb,r,0,1,1\n":     "line 2: ",
		header + "a,r,2030-02-30,1,1\n":         `line 2: submit_time: "2030-02-30" is neither seconds nor a date`,
		header + "a,r,2030-02-03 1:00 CET,1":    "is neither seconds nor a date",
		clean + "c,web,5,1,1\n":                 "line 4: submit_time: \"5\" is not written like the rows above",
		sls[:len(sls)-9]:                        "line 4: this is not valid JSON",
		strings.Replace(sls, "8000", "1", 1):    "line 4: the container needs",
		strings.Replace(sls, `"500"`, `"x"`, 1): `line 2: job.start.ms: "x" is not a number`,
		sls + "\n" + `{"rack": "r"}`:            "line 5: this is neither an SLS job",
	} {
		if _, err := parse(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

var nodeFiles = map[string]string{
	"id,count,cpus,mem\nn,2,4,1GB\nspare,0,1,1\nmy node,,1,\n":                                                                         "n-0 cpus:4;mem:1024 map[], n-1 cpus:4;mem:1024 map[], my_node cpus:1 map[]",
	"sn,cpu_milli,memory_mib,gpu,model\nn,1500,64,2,T4\n":                                                                              "n cpus:1.5;mem:64;gpus:2 map[gpu_model:T4 model:T4]",
	`{"rack": "a", "nodes": [{"node": "n", "vcores": "2"}, {}]} {"rack": "b", "nodes": [{"node": "n", "labels": "x"}]}`:                "n cpus:2;mem:10240 map[rack:a], n.2 cpus:10;mem:10240 map[rack:b]",
	`{"agents": [{"id": "n", "resources": {"cpus": 4}, "reserved": {"eng": {"cpus": 1}}, "active": false, "allocated": {"cpus": 1}}]}`: "n cpus:3 and cpus:1 reserved to eng map[] inactive",

	"id,gpus,gpu_model,ATTRIBUTE:RACK,disabled_gpus\na,4,Tesla T4,r1,\"1, 3\"\nb,4,,,2.0\n": "a gpus:4 map[gpu_model:Tesla T4 model:Tesla T4 rack:r1] without [1 3], b gpus:4 map[] without [2]",
	"id,gpus,model,attribute:gpu_model\na,4,DGX,H100\n":                                     "a gpus:4 map[gpu_model:H100 model:DGX]",
	`{"agents": [{"id": "n", "resources": {"gpus": 4}, "disabled_gpus": [3]}]}`:             "n gpus:4 map[] without [3]",

	"id,gpus,gpu_model,attribute:gpu_model\na,4,A,B\n": "f: line 1: two columns give the attribute gpu_model",
	"id,gpus,disabled_gpus\na,4,1-3\n":                 `f: line 2: disabled_gpus: "1-3" is not a number`,
	"id;gpus;disabled_gpus\na;4;3,0\n":                 `f: line 2: disabled_gpus: "3,0" may be one GPU or two; write whole numbers split by |`,
	"id,cpus\na,1\na,2\n":                              `f: line 3: the node "a" is on line 2 too`,
	"id,count,cpus\na,2,1\nTotal,2,1\n":                "f: line 3: this looks like a row of totals, not a node; remove it",
}

func TestEachFormOfNodes(t *testing.T) {
	for text, want := range nodeFiles {
		cluster, err := parseNodes(text)
		if err != nil {
			wantText(t, text, err.Error(), want)
			continue
		}
		var nodes []string
		for _, node := range cluster.Nodes {
			nodes = append(nodes, fmt.Sprint(node.ID, " ", node.Resources, " ", node.Attributes))
			if node.DisabledGPUs != nil {
				nodes[len(nodes)-1] += fmt.Sprint(" without ", node.DisabledGPUs)
			}
			if node.Inactive {
				nodes[len(nodes)-1] += " inactive"
			}
		}
		wantText(t, text, strings.Join(nodes, ", "), want)
	}
}

func TestDoubtfulNodesLeaveANote(t *testing.T) {
	const sum = "f: line 4 is read as a node, but is the sum of those above it; if it is a row of totals, remove it"
	for text, want := range map[string]string{
		"id,cpus,mem\na,1,8\nb,2,8\nGesamt,3,16\n":                                           sum,
		"id,count,cpus\na,2,1\nb,2,4\nAll,4,5\n":                                             sum,
		"id,count,cpus\na,2,1\nb,2,4\nAll,,10\n":                                             sum,
		"id,count,cpus\na,2,4\nb,1,4\n":                                                      "",
		"id,cpus,mem\na,1,8\nb,2,8\nc,3,8\n":                                                 "",
		`{"agents": [{"resources": "cpus:1"}, {"resources": "cpus:1", "reachable": false}]}`: "f: its unreachable agents are left out, as they are from the server's totals",
	} {
		cluster, err := parseNodes(text)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, text, strings.Join(cluster.Notes, "\n"), want)
	}
}

var (
	namesItsPlace = regexp.MustCompile(`^f: (line [1-9]\d*: |cannot unpack)`)
	// A large count is slow to expand, and finds nothing that a small one does not.
	largeCount = regexp.MustCompile(`(?is)(count|num\.nodes).*(\d{5}|\d\.?e)`)
)

func FuzzTrace(f *testing.F) {
	for _, seed := range []string{clean, pods, sls, rumen, swfLog, sacctLog, header + "a;r;3/14/30 3:30 pm;1.200,5;1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if largeCount.MatchString(text) {
			return
		}
		trace, err := parse(text, Options{})
		if err != nil {
			if !namesItsPlace.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		for _, b := range trace.Batches {
			if b.Submit < 0 || b.Duration < 0 || b.Count < 1 || b.Shape.Request.Check() != nil || trace.Jobs[b.Job].Start > b.Submit {
				t.Fatalf("%+v", b)
			}
		}
	})
}

func FuzzNodes(f *testing.F) {
	for seed := range nodeFiles {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if largeCount.MatchString(text) {
			return
		}
		cluster, err := parseNodes(text)
		if err != nil {
			if !namesItsPlace.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		seen := map[string]bool{}
		for _, node := range cluster.Nodes {
			if seen[node.ID] || notInID.MatchString(node.ID) {
				t.Fatalf("the id %q is bad or taken", node.ID)
			}
			seen[node.ID] = true
		}
	})
}
