package server

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// recording is a scenario as the Mesos allocator played it; see testdata/README.md.
type recording struct {
	Name  string                    `json:"name"`
	About string                    `json:"about"`
	Flags map[string]jsontext.Value `json:"flags"`
	Steps []step                    `json:"steps"`
}

type step struct {
	Op            string             `json:"op"`
	ID            string             `json:"id"`
	Agent         string             `json:"agent"`
	Framework     string             `json:"framework"`
	Task          string             `json:"task"`
	Offer         string             `json:"offer"`
	Region        string             `json:"region"`
	Tasks         []task             `json:"tasks"`
	RefuseSeconds float64            `json:"refuse_seconds"`
	Offers        []recordedOffer    `json:"offers"`
	Metrics       map[string]float64 `json:"metrics"`
	arguments
}

// arguments is the fields of a step that the API takes under the same names.
type arguments struct {
	Role            string   `json:"role,omitzero"`
	Roles           []string `json:"roles,omitzero"`
	SuppressedRoles []string `json:"suppressed_roles,omitzero"`
	Capabilities    []string `json:"capabilities,omitzero"`
	Resources       string   `json:"resources,omitzero"`
	Guarantees      amounts  `json:"guarantees,omitzero"`
	Limits          amounts  `json:"limits,omitzero"`
	Weight          float64  `json:"weight,omitzero"`
}

type registration struct {
	ID     string            `json:"id"`
	Name   string            `json:"name,omitzero"`
	Domain map[string]string `json:"domain,omitzero"`
	arguments
}

type recordedOffer struct {
	Label     string `json:"label"`
	Framework string `json:"framework"`
	Role      string `json:"role"`
	Agent     string `json:"agent"`
	grant
}

func TestRecordings(t *testing.T) {
	t.Parallel()
	file, err := os.Open("testdata/recordings.jsonl.gz")
	check(t, err)
	defer func() { check(t, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	text, err := io.ReadAll(unzipped)
	check(t, err)
	lines := slices.Collect(strings.Lines(string(text)))
	equal(t, "the number of recordings", len(lines), 238)
	for _, line := range lines {
		var rec recording
		check(t, json.Unmarshal([]byte(line), &rec, json.RejectUnknownMembers(true)))
		t.Run(rec.Name, func(t *testing.T) {
			t.Parallel()
			r := &replay{client: startInProcess(t, rec.flags()...), newest: map[string]string{}, labelled: map[string]openOffer{}}
			at := 0
			defer func() {
				if t.Failed() {
					t.Logf("at step %d (%s) of: %s", at, rec.Steps[at].Op, rec.About)
				}
			}()
			for at = range rec.Steps {
				r.play(&rec.Steps[at])
				if t.Failed() {
					return
				}
			}
		})
	}
}

func (rec *recording) flags() []string {
	flags := []string{byHand, "--offer_timeout=0"}
	for name, raw := range rec.Flags {
		value := strings.Trim(string(raw), `"`)
		if name == "region" {
			name, value = "domain", value+"/zone"
		}
		flags = append(flags, "--"+name+"="+value)
	}
	return flags
}

type replay struct {
	*client
	// newest has the id of the last offer seen, for each registered framework.
	newest   map[string]string
	labelled map[string]openOffer
}

type openOffer struct{ framework, id string }

func (r *replay) play(s *step) {
	verb, kind, _ := strings.Cut(s.Op, "_")
	switch s.Op {
	case "add_agent":
		agent := registration{ID: s.ID, arguments: s.arguments}
		if s.Region != "" {
			agent.Domain = map[string]string{"region": s.Region, "zone": "zone"}
		}
		r.do("POST /v1/agents", encode(agent))
	case "add_framework":
		r.do("POST /v1/frameworks", encode(registration{ID: s.ID, Name: s.ID, arguments: s.arguments}))
		r.newest[s.ID] = ""
	case "remove_agent":
		r.do("DELETE /v1/agents/"+s.ID, "")
	case "remove_framework":
		r.do("DELETE /v1/frameworks/"+s.ID, "")
		delete(r.newest, s.ID)
	case "activate_agent", "deactivate_agent", "activate_framework", "deactivate_framework":
		r.do("PATCH /v1/"+kind+"s/"+s.ID, fmt.Sprintf(`{"active": %t}`, verb == "activate"))
	case "update_framework":
		r.do("PATCH /v1/frameworks/"+s.ID, encode(s.arguments))
	case "reserve", "unreserve":
		r.do("POST /v1/agents/"+s.Agent+"/"+s.Op, encode(s.arguments))
	case "suppress", "revive":
		r.do("POST /v1/frameworks/"+s.Framework+"/"+s.Op, encode(s.arguments))
	case "set_quota", "set_weight":
		r.do("POST /v1/"+kind+"s", encode(s.arguments))
	case "remove_quota":
		r.do("DELETE /v1/quotas/"+s.Role, "")
	case "accept", "decline":
		o := r.labelled[s.Offer]
		for i := range s.Tasks {
			s.Tasks[i].grant = s.Tasks[i].whole()
		}
		r.do("POST /v1/frameworks/"+o.framework+"/"+s.Op, encode(answer{[]string{o.id}, s.Tasks, s.RefuseSeconds}))
	case "finish":
		r.do("PATCH /v1/frameworks/"+s.Framework+"/tasks/"+s.Task, `{"state": "TASK_FINISHED"}`)
	case "allocate":
		r.run()
		r.compareOffers(s.Offers)
		r.compareMetrics(s.Metrics)
	default:
		r.t.Fatalf("unknown step %q", s.Op)
	}
}

// whole turns a recorded grant, whose resources leave out the reserved part, into the API's.
func (g grant) whole() grant {
	total := amounts{}
	maps.Copy(total, g.Resources)
	for _, part := range g.Reserved {
		for name, more := range part {
			total[name] = total[name].plus(more)
		}
	}
	return grant{total, g.Reserved}
}

func (r *replay) compareOffers(recorded []recordedOffer) {
	for framework, after := range r.newest {
		for _, got := range get[offerList](r.client, "/v1/frameworks/"+framework+"/offers?after="+after).Offers {
			r.newest[framework] = got.ID
			i := slices.IndexFunc(recorded, func(want recordedOffer) bool {
				return want.Framework == framework && want.Role == got.Role && want.Agent == got.AgentID && want.whole().equal(got.grant)
			})
			if i < 0 {
				r.t.Errorf("Mesos did not make this offer to %s: %+v", framework, got)
				continue
			}
			r.labelled[recorded[i].Label] = openOffer{framework, got.ID}
			recorded = slices.Delete(recorded, i, i+1)
		}
	}
	for _, want := range recorded {
		r.t.Errorf("this offer of Mesos's is missing: %+v", want)
	}
}

// recordedInFull reports whether a key did not exist in Mesos if a recording lacks it.
// It is asked of every key after every run, where a regular expression would double the test's time.
func recordedInFull(key string) bool {
	if rest, ok := strings.CutPrefix(key, "allocator/mesos/"); ok {
		return strings.HasPrefix(rest, "roles/") || strings.HasPrefix(rest, "quota/") || strings.HasPrefix(rest, "offer_filters/")
	}
	return strings.HasPrefix(key, "master/frameworks/") && strings.HasSuffix(key, "/suppressed")
}

func (r *replay) compareMetrics(recorded map[string]float64) {
	snapshot := r.snapshot()
	for key, want := range recorded {
		if got, ok := snapshot[key]; !ok {
			r.t.Errorf("%s is missing, want %v", key, want)
		} else if math.Abs(got-want) > 1e-9 {
			r.t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
	for key, got := range snapshot {
		if _, ok := recorded[key]; !ok && recordedInFull(key) {
			r.t.Errorf("%s is %v, want it absent", key, got)
		}
	}
}
