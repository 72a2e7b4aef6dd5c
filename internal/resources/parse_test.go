package resources

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func fromText(text string) (Resources, error) {
	in, err := ParseText(text)
	if err != nil {
		return Resources{}, err
	}
	return in.Resources()
}

func fromJSON(text string) (Resources, error) {
	var in Input
	if err := json.Unmarshal([]byte(text), &in); err != nil {
		return Resources{}, err
	}
	return in.Resources()
}

// must is for set-up that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listOf joins n members, the format of each taking its position times two.
func listOf(n int, format, separator string) string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprintf(format, 2*i)
	}
	return strings.Join(members, separator)
}

var accepted = map[string]string{
	`""`:                                 "nothing",
	`"cpus:0;ports:[];seats:{};gpus:-0"`: "nothing",
	`" cpus : 4 ;; mem:4096; "`:          "cpus:4;mem:4096",
	`"cpus:0.1;cpus:0.2;cpus(*):1"`:      "cpus:1.3",
	`"cpus:1.2346;mem:1e3;disk:.5"`:      "cpus:1.235;mem:1000;disk:0.5",
	`"cpus:0.0005;mem:1099511627776"`:    "cpus:0.001;mem:1099511627776",
	`"mem:1099511627775.999"`:            "mem:1099511627775.999",
	`"mem:16GB;disk:16GiB"`:              "mem:16384;disk:16384",
	`"mem:16Gi;disk:1.5 tb"`:             "mem:16384;disk:1572864",
	`"mem:512KB;disk:1PB"`:               "mem:0.5;disk:1073741824",
	`"ports:[4-6, 1-3, 5-9, 80,443]"`:    "ports:[1-9, 80-80, 443-443]",
	`"ports:2"`:                          "ports:2",
	`"seats:{b, a};seats:{a,c}"`:         "seats:{a,b,c}",
	`"cpus:4;cpus(ops):1;cpus(a/b):2"`:   "cpus:4 and cpus:2 reserved to a/b and cpus:1 reserved to ops",

	`{}`: "nothing",
	`{"nvidia.com/mig": 1, "cpus": "4", "mem": "1GB"}`:           "cpus:4;mem:1024;nvidia.com/mig:1",
	`{"ports": "[31000-31009]", "licences": ["b", "a"], "x": 0}`: "licences:{a,b};ports:[31000-31009]",

	`[]`: "nothing",
	`[{"name": "cpus", "type": "SCALAR", "scalar": {"value": "7.5"}, "role": "*", "allocation_info": {"role": "a"}}]`:             "cpus:7.5",
	`[{"name": "mem", "type": "SCALAR", "scalar": {"value": 1}, "reservations": [{"role": "a"}, {"role": "a/b"}]}]`:               "mem:1 reserved to a/b",
	`[{"name": "ports", "type": "RANGES", "ranges": {"range": [{"begin": 5, "end": "9"}, {"begin": 1, "end": 4}]}, "role": "a"}]`: "ports:[1-9] reserved to a",
	`[{"name": "seats", "type": "SET", "set": {"item": ["b", "a"]}}]`:                                                             "seats:{a,b}",
}

func TestInputForms(t *testing.T) {
	for input, want := range accepted {
		if got, err := fromJSON(input); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", input, got, err, want)
		}
	}
}

var refused = map[string]string{
	`{"cpus": -1}`:                  "cpus: -1 is negative",
	`{"cpus": -1e-999}`:             "is negative",
	`{"cpus": 1e300}`:               "cpus: 1e300 is above the largest amount",
	`{"cpus": 1e999}`:               "above the largest amount",
	`{"cpus": 4611686018427387904}`: "above the largest amount",
	`{"disk": "1025PB"}`:            "above the largest amount",
	`{"cpus": 0.0004}`:              "below the smallest amount",
	`{"cpus": 1e-999}`:              "below the smallest amount",
	`{"cpus": "NaN"}`:               `cpus: "NaN" is not a number`,
	`{"cpus": "0x10"}`:              "not a number",
	`{"mem": "1,024"}`:              "not a number",
	`{"cpus": "500m"}`:              "only mem and disk take a unit",
	`{"mem": "4 gigs"}`:             `unknown unit "gigs"`,
	`{"cpus": null}`:                "cpus: must be a number",
	`{"cpus": {"value": 1}}`:        "cpus: must be a number",
	`{"cpus": ["a"]}`:               "cpus: must be a number",
	`{"cpus": 1, "cpus": 2}`:        "duplicate",
	`{"cpu": 1}`:                    `write "cpus", not "cpu"`,
	`{"GPU": 1}`:                    `write "gpus", not "GPU"`,
	`{"memory": "1GB"}`:             `write "mem", not "memory"`,
	`{"Ports": "[1-2]"}`:            `write "ports"`,
	`{"": 1}`:                       "needs a name",
	`{"a b": 1}`:                    "cannot contain spaces",
	`{"a\nb": 1}`:                   "control characters",
	`{"ports": [80, 90]}`:           "write ranges as text",
	`{"ports": ["80"]}`:             "must be ranges",
	`{"seats": ["a", "a"]}`:         `lists "a" twice`,
	`4`:                             "must be an object",

	`"cpus=4"`:                       "is not name:value",
	`"cpus(eng:4"`:                   "is not name(role)",
	`"cpus():4"`:                     "is not name(role)",
	`"cpus:1 0"`:                     "not a number",
	`"ports:[9-1]"`:                  "ports: the range 9-1 ends before it begins",
	`"ports:[1-2"`:                   "brackets",
	`"ports:[1-2-3]"`:                "not a range",
	`"ports:[1-9007199254740993]"`:   "above the largest bound",
	`"seats:{a,,b}"`:                 "a set member has 1 to",
	`"x:1;x(eng):{a}"`:               "two different types",
	`"ports:[1-5];ports(eng):[5-9]"`: "ports:[5-5] is listed under two roles",
	`"mem:1024PB;mem(eng):1"`:        "adds up to",

	`[{"name": "x", "type": "TEXT"}]`:                                                                         "needs the type",
	`[{"name": "x", "type": "SET", "scalar": {"value": 1}}]`:                                                  "needs the type",
	`[{"name": "x", "type": "SCALAR", "scalar": {}}]`:                                                         "not a number",
	`[{"name": "x", "type": "SCALAR", "scalar": {"value": true}}]`:                                            "must be a number",
	`[{"name": "x", "type": "RANGES", "ranges": {"range": [{"begin": "1,5", "end": 9}]}}]`:                    "not a range",
	`[{"name": "x", "type": "SCALAR", "scalar": {"value": 1}, "role": "a", "reservations": [{"role": "b"}]}]`: `reserved to "b", but its role is "a"`,
}

func wantRefusal(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100s: got %v, want an error with %q", input, err, want)
	}
}

func TestRefusals(t *testing.T) {
	for input, want := range refused {
		_, err := fromJSON(input)
		wantRefusal(t, input, err, want)
	}
}

func TestSizeLimits(t *testing.T) {
	for want, input := range map[string]func(over int) string{
		"at most 128 bytes": func(over int) string { return strings.Repeat("x", maxNameBytes+over) + ":1" },
		"1 to 255 bytes":    func(over int) string { return "x:{" + strings.Repeat("x", maxMemberBytes+over) + "}" },
		"256 resources":     func(over int) string { return listOf(maxNames+over, "x%d:1", ";") },
		"10000 ranges":      func(over int) string { return "x:[" + listOf(maxItems+over, "%d", ",") + "]" },
		"or set members":    func(over int) string { return "x:{" + listOf(maxItems+over, "%d", ",") + "}" },
	} {
		if _, err := fromText(input(0)); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		_, err := fromText(input(1))
		wantRefusal(t, input(1), err, want)
	}
}

func TestWhatOutgrowsAnInputCanStillBeStored(t *testing.T) {
	agent := must(fromText("ports:[0-100000]"))
	for _, format := range []string{"%d", "9%d"} {
		more := must(fromText("ports:[" + listOf(maxItems, format, ",") + "]"))
		agent = must(agent.Reserve("eng", more.Unreserved.Intersect(agent.Unreserved)))
	}
	if n := len(agent.Unreserved.Items[0].Ranges()); n <= maxItems {
		t.Fatalf("only %d ranges", n)
	}
	wantStorable(t, agent)
}

func TestLimitsKeepZerosAndTakeOnlyScalars(t *testing.T) {
	var l Limits
	if err := json.Unmarshal([]byte(`"x:0;gpus:0;mem:1GB"`), &l); err != nil {
		t.Fatal(err)
	}
	if got, want := string(must(json.Marshal(l))), `{"mem":1024,"gpus":0,"x":0}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for input, want := range map[string]string{`"cpus(eng):1"`: "cannot name a role", `"x:[1-2]"`: "must be a number here"} {
		wantRefusal(t, input, json.Unmarshal([]byte(input), &l), want)
	}
}

func TestMinimum(t *testing.T) {
	for _, c := range []struct {
		minimum, offer string
		want           bool
	}{
		{`"cpus:1;mem:32|gpus:1"`, "cpus:1;mem:31", false},
		{`"cpus:1;mem:32|gpus:1"`, "cpus:1;mem(eng):32", true},
		{`[{"cpus": 1}, "gpus:1"]`, "gpus:1", true},
		{`{"ports": 3}`, "ports:[1-2]", false},
		{`{"ports": 3}`, "ports:[1-2];ports(eng):[9]", true},
		{`""`, "x:0.001", true},
		{`""`, "", false},
	} {
		var m Minimum
		if err := json.Unmarshal([]byte(c.minimum), &m); err != nil || m.MetBy(new(must(fromText(c.offer)))) != c.want {
			t.Errorf("%+v: got the opposite, or the error %v", c, err)
		}
	}
	for input, want := range map[string]string{"cpus:1|": "empty alternative", "cpus": "name:value", listOf(65, "cpus:1%d", "|"): "more than 64"} {
		_, err := ParseMinimum(input)
		wantRefusal(t, input, err, want)
	}
}

// wantStorable checks that r comes back the same from its stored form.
func wantStorable(t *testing.T, r Resources) {
	t.Helper()
	var back Resources
	stored := must(json.Marshal(r))
	if err := json.Unmarshal(stored, &back); err != nil || !back.Equal(&r) {
		t.Fatalf("%.300s came back as %.300s, %v", stored, back.String(), err)
	}
}

func FuzzText(f *testing.F) {
	for _, cases := range []map[string]string{accepted, refused} {
		for input := range cases {
			if text, err := strconv.Unquote(input); err == nil {
				f.Add(text)
			}
		}
	}
	f.Add("x:{\xff}")
	f.Add("x(\xff):1")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := fromText(text)
		if err != nil {
			return
		}
		wantStorable(t, r)
		if whole := r.Whole(); !whole.IsZero() {
			if back, err := fromText(whole.String()); err != nil || !back.Unreserved.Equal(&whole) {
				t.Fatalf("%v came back as %v, %v", whole, back, err)
			}
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, cases := range []map[string]string{accepted, refused} {
		for input := range cases {
			f.Add(input)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := fromJSON(text)
		if err != nil {
			return
		}
		wantStorable(t, r)
		whole := r.Whole()
		if back, err := fromJSON(string(must(json.Marshal(whole)))); err != nil || !back.Unreserved.Equal(&whole) {
			t.Fatalf("%v came back as %v, %v", whole, back, err)
		}
	})
}
