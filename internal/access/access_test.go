package access

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const sampleCredentials = `{"credentials": [
	{"principal": "ops", "secret": "hush:ops", "access": "admin"},
	{"principal": "etl", "secret": "hush etl", "access": "framework", "roles": ["eng/ml"], "user": "Ann Lee", "manages": ["eng"]},
	{"principal": "plain", "secret": "hush-plain", "access": "framework"},
	{"principal": "zoë", "secret": "hush-é"}]}`

func guardWith(t *testing.T, text string) *Guard {
	t.Helper()
	credentials, err := ParseCredentials([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	g := &Guard{}
	g.SetCredentials(credentials)
	return g
}

func identify(g *Guard, authorization string) (Principal, bool) {
	return g.Identify(&http.Request{Header: http.Header{"Authorization": {authorization}}})
}

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

func TestIdentify(t *testing.T) {
	g := guardWith(t, sampleCredentials)
	for authorization, want := range map[string]Principal{
		basic("ops:hush:ops"): {Name: "ops", Level: Admin},
		basic("zoë:hush-é"):   {Name: "zoë", Level: Read},
		"Bearer hush etl":     {"etl", Framework, []string{"eng/ml"}, "Ann Lee", []string{"eng"}, ""},
		"bearer  hush-plain":  {Name: "plain", Level: Framework, Roles: []string{"*"}},
		basic("ops:hush etl"): {},
		basic(":hush:ops"):    {},
		basic("ops:"):         {},
		"Bearer hush:op":      {},
		"Bearer ops":          {},
		"Bearer ":             {},
		"Digest hush:ops":     {},
		"":                    {},
	} {
		got, ok := identify(g, authorization)
		if diff := cmp.Diff(want, got); diff != "" || ok != (want.Name != "") {
			t.Errorf("%q: known is %v\n%s", authorization, ok, diff)
		}
	}
	g.SetCredentials(nil)
	if got, ok := identify(g, "Bearer anything"); !ok || got.Level != Admin || got.Name != "" {
		t.Errorf("without credentials the caller is %v, %v", got, ok)
	}
}

func TestCredentialsAsWindowsSavesThem(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleCredentials)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{wide, "\uFEFF" + strings.ReplaceAll(sampleCredentials, "\n", "\r\n")} {
		if got, _ := identify(guardWith(t, text), "Bearer hush-é"); got.Name != "zoë" {
			t.Errorf("the caller is %q", got.Name)
		}
	}
}

func TestRights(t *testing.T) {
	etl, admin := Principal{Name: "etl", Level: Framework, Roles: []string{"eng/ml", "*"}}, Principal{Level: Admin}
	for role, want := range map[string]bool{"eng/ml": true, "eng/ml/a": true, "*": true, "eng": false, "eng/mlx": false, "ops": false} {
		if etl.MayUse(role) != want || !admin.MayUse(role) {
			t.Errorf("role %q: want %v", role, want)
		}
	}
	for owner, want := range map[string]bool{"etl": true, "other": false, "": false} {
		if etl.Owns(owner) != want || !admin.Owns(owner) {
			t.Errorf("owner %q: want %v", owner, want)
		}
	}
}

func TestTopAboveIsTheHighest(t *testing.T) {
	lead := Principal{Manages: []string{"eng/ml", "eng", "ops/db"}}
	for role, want := range map[string]string{"eng/ml/a": "eng", "eng/ml": "eng", "eng": "", "engine/a": "", "ops/db": "", "ops/db/a": "ops/db", "ops/a": ""} {
		if got := lead.TopAbove(role); got != want {
			t.Errorf("role %q: got %q, want %q", role, got, want)
		}
	}
}

func TestBadCredentialsAreNamedWithoutTheirSecrets(t *testing.T) {
	for second, want := range map[string]string{
		`{"secret": "hush"}`:                                                           "entry 2 (principal \"\"): principal is required",
		`{"principal": "b"}`:                                                           `entry 2 (principal "b"): secret is required`,
		`{"principal": "a", "secret": "hush"}`:                                         "entry 1 has the same principal",
		`{"principal": "b", "secret": "hush-a"}`:                                       "entry 1 has the same secret",
		`{"principal": "b:hush"}`:                                                      "colon",
		`{"principal": "b", "secret": "hush\n"}`:                                       "invisible",
		`{"principal": "b", "secret": "hush", "access": "hush"}`:                       "access must be",
		`{"principal": "b", "secret": "hush", "access": "admin", "roles": ["a"]}`:      "would not restrict",
		`{"principal": "b", "secret": "hush", "access": "framework", "roles": ["a/"]}`: `roles: `,
		`{"principal": "b", "secret": "hush", "manages": ["a/"]}`:                      "manages: ",
		`{"principal": "b", "secret": "hush", "access": "admin", "manages": ["a"]}`:    "manages would not restrict",
		`{"principal": "b", "secret": "hush", "user": "ann "}`:                         "user: has a control character, or a space",
		`{"principal": "b", "secret": hush}`:                                           "line 2, entry 2: this is not valid JSON",
		`{"principal": "b", "secret": "a\hush"}`:                                       "line 2, entry 2: this is not valid JSON",
		`{"principal": "b", "secret": 80085}`:                                          "line 2, entry 2: a value has the wrong type",
		`{"hush": "b"}`:                                                                "line 2, entry 2: a field has an unknown name",
		`{"secret": "hush", "secret": "hush"}`:                                         "line 2, entry 2: a field is given twice",
	} {
		_, err := ParseCredentials([]byte(`{"credentials": [{"principal": "a", "secret": "hush-a"},` + "\n" + second + "]}"))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hush") || strings.Contains(got, "80085") {
			t.Errorf("%s: got %q, want %q", second, got, want)
		}
	}
	for _, text := range []string{"", "{}", "null", `{"credentials": []}`, "ops hush"} {
		if _, err := ParseCredentials([]byte(text)); !strings.Contains(fmt.Sprint(err), "the form is") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits, err := ParseRateLimits([]byte(`{"aggregate_default_qps": 2.5, "limits": [
			{"principal": "etl", "qps": 0.25, "capacity": "5"}, {"principal": "ops"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		g := &Guard{}
		g.SetRateLimits(limits)
		expect := func(principal string, want int, refusal *Refusal) {
			t.Helper()
			admitted := 0
			for range 100 {
				if g.Admit(principal) == nil {
					admitted++
				}
			}
			if diff := cmp.Diff(refusal, g.Admit(principal)); admitted != want || diff != "" {
				t.Errorf("%q made %d calls, want %d\n%s", principal, admitted, want, diff)
			}
		}
		own, shared := &Refusal{0.25, 5, false, 4 * time.Second}, &Refusal{2.5, 3, true, 400 * time.Millisecond}
		expect("etl", 5, own)
		expect("ops", 100, nil)
		expect("other", 3, shared)
		expect("", 0, shared)
		time.Sleep(4 * time.Second)
		expect("etl", 1, own)
		g.SetRateLimits(nil)
		expect("etl", 100, nil)
	})
}

func TestBadRateLimits(t *testing.T) {
	for text, want := range map[string]string{
		`{"limits": [{"principal": "a"}, {"principal": "a"}]}`:        `entry 2 (principal "a"): an earlier entry`,
		`{"limits": [{"principal": "a", "qps": 0}]}`:                  `entry 1 (principal "a"): qps is 0`,
		`{"limits": [{"principal": "a", "qps": 1, "capacity": 0}]}`:   "capacity is 0",
		`{"limits": [{"principal": "a", "qps": 1, "capacity": 1.5}]}`: "capacity is 1.5",
		`{"limits": [{"principal": "a", "qps": "NaN"}]}`:              "line 1, entry 1",
		`{"limits": [{"principal": "a", "qps": "1,5"}]}`:              "line 1, entry 1",
		`{"limits": [{"qps": 1}]}`:                                    "principal is required",
		`{"aggregate_default_qps": -1}`:                               "aggregate_default_qps is -1",
		`{"qps": 1}`:                                                  "unknown name",
	} {
		if _, err := ParseRateLimits([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
