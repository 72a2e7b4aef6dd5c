package client_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// The server refuses a field that it does not know, so these tests fill in every field of every request.

func same[T any](r *rig, got, want T) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("(-want +got):\n%s", diff)
	}
}

var (
	oneCPU = api.Resources{"cpus": "1"}
	inRack = []api.Constraint{{Attribute: "rack", Op: "in", Values: []string{"r1"}}}
)

func TestAgentCalls(t *testing.T) {
	play(t, "", func(r *rig) {
		reserved, rack := map[string]api.Resources{"eng": oneCPU}, map[string]string{"rack": "r1"}
		agent := must(r.AddAgents(r.ctx, api.AgentSpec{
			ID: "b", Hostname: "box", Reserved: reserved, Attributes: rack, Domain: api.Domain{Region: "eu", Zone: "1"}, HeartbeatTimeout: 60,
			Resources: api.Resources{"cpus": "2.5", "mem": "1GiB", "gpus": "2", "ports": "[80-90]", "disks": `["a,b","c"]`, "nics": "{x,y}"},
		})).Agents[0]
		same(r, agent.Resources, api.Resources{"cpus": "2.5", "mem": "1024", "gpus": "2", "ports": "[80-90]", "disks": `["a,b","c"]`, "nics": `["x","y"]`})
		same(r, must(r.Agents(r.ctx))[1], agent)

		agent = must(r.UpdateAgent(r.ctx, "b", api.AgentPatch{
			Active: new(false), Reason: new("fan"), DisabledGPUs: []int{1}, Hostname: new("crate"), Resources: agent.Resources,
			Reserved: reserved, Attributes: rack, Domain: &api.Domain{Region: "us"}, HeartbeatTimeout: new(api.Seconds(0)),
		}))
		same(r, agent.Disabled, api.Resources{"gpus": "1"})
		same(r, must(r.UpdateAgent(r.ctx, "b", api.AgentPatch{})).DisabledGPUs, []int{1})
		same(r, must(r.UpdateAgent(r.ctx, "b", api.AgentPatch{DisabledGPUs: []int{}})).DisabledGPUs, []int{})

		window := api.Window{Start: time.Now().Add(time.Hour), Duration: 60}
		same(r, must(r.SetMaintenance(r.ctx, "b", api.MaintenanceSpec{Window: window, Reason: "disk"})).Maintenance.Window, window)
		check(r.RemoveMaintenance(r.ctx, "b"))
		same(r, must(r.Agent(r.ctx, "b")).Maintenance, nil)
	})
}

func TestFrameworkAndOfferCalls(t *testing.T) {
	play(t, "", func(r *rig) {
		roles, capabilities := []string{"web"}, []string{"GPU_RESOURCES"}
		id := must(r.AddFramework(r.ctx, api.FrameworkSpec{
			Name: "g", User: "ann", Roles: roles, Mode: api.ModeOffers, SuppressedRoles: roles, Capabilities: capabilities,
			Constraints: inRack, MinAllocatable: "cpus:99", HeartbeatTimeout: 60,
		})).ID
		framework := must(r.UpdateFramework(r.ctx, id, api.FrameworkPatch{
			Active: new(true), Name: new("h"), User: new("bob"), Roles: roles, Mode: api.ModeOffers, SuppressedRoles: []string{},
			Capabilities: capabilities, Constraints: []api.Constraint{}, MinAllocatable: new(""), HeartbeatTimeout: new(api.Seconds(0)),
		}))
		same(r, framework.Name, must(r.Framework(r.ctx, id)).Name)
		same(r, len(must(r.Frameworks(r.ctx))), 2)

		offer := func() []string { return []string{must(r.Offers(r.ctx, id, time.Minute))[0].ID} }
		declined := offer()
		check(r.Decline(r.ctx, id, api.Decline{OfferIDs: declined, Refuse: new(api.Seconds(1))}))
		accept := api.Accept{OfferIDs: declined, Tasks: []api.TaskSpec{{Name: "web", Resources: oneCPU}}, Refuse: new(api.Seconds(1))}
		_, err := r.Accept(r.ctx, id, accept)
		r.wantCode(err, api.CodeOfferGone)
		accept.OfferIDs = offer()
		r.loseNextReply()
		same(r, must(r.Accept(r.ctx, id, accept))[0].Name, "web")
	})
}

func TestTaskCalls(t *testing.T) {
	play(t, "", func(r *rig) {
		labels := map[string]string{"job": "7"}
		spec := api.TaskSpec{
			Name: "train", Role: "eng/ml", Resources: oneCPU, Reserved: map[string]api.Resources{}, Preemptible: true,
			Priority: 1, Labels: labels, Constraints: inRack, TimeLimit: 60, Lease: 600,
		}
		gang := must(r.Submit(r.ctx, "f", api.Submission{Tasks: []api.TaskSpec{spec, spec}, Gang: true, Same: []string{"rack"}, EndTogether: true}, 0))
		same(r, gang[1].Constraints, inRack)
		task := must(r.UpdateTask(r.ctx, "f", gang[0].ID, api.TaskPatch{TimeLimit: new(api.Seconds(90)), Priority: new(2)}))
		same(r, task.TimeLimit.Duration(), 90*time.Second)
		same(r, must(r.Explain(r.ctx, "f", task.ID)).Reasons[0].Code, "constraint")
		same(r, must(r.Queue(r.ctx, client.QueueFilter{Framework: "f", Role: "eng"})).Total, 2)
		same(r, must(r.Queue(r.ctx, client.QueueFilter{User: "ann"})).Total, 0)

		must(r.Submit(r.ctx, "f", gpuTask("t"), time.Minute))
		same(r, len(must(r.Tasks(r.ctx, client.TaskFilter{Framework: "f", Role: "eng", Labels: labels}))), 2)
		same(r, len(must(r.TasksWithID(r.ctx, "t"))), 1)
		same(r, must(r.CancelTasks(r.ctx, client.TaskFilter{Name: "train"}, 0)), 2)
		check(r.CancelTask(r.ctx, "f", "t", time.Minute))
		same(r, must(r.Tasks(r.ctx, client.TaskFilter{Agent: "a", Active: true}))[0].State, api.TaskKilling)

		pass(2 * time.Minute)
		groups := must(r.UsageHistory(r.ctx, client.UsageQuery{From: time.Now(), To: time.Now(), GroupBy: []string{"role"}, Role: "eng"}))
		same(r, groups, []api.UsageGroup{{Key: map[string]string{"role": "eng/ml"}, ResourceSeconds: map[string]float64{"gpus": 60}}})

		_, err := r.Submit(r.ctx, "f", api.Submission{}, 0)
		if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != api.CodeInvalid || refusal.Errors[0].Field != "resources" {
			r.Errorf("a task without resources: got %v", err)
		}
		if err := r.CancelTask(r.ctx, "f", "", 0); err == nil || client.Code(err) != "" {
			r.Errorf("a call without an id was sent: %v", err)
		}
	})
}

func TestRoleCalls(t *testing.T) {
	play(t, "", func(r *rig) {
		const role = "eng/ml"
		nine := api.Resources{"gpus": "9"}
		quota := api.QuotaPatch{Role: "web", Guarantees: nine, Limits: nine}
		weight := api.Weight{Role: role, Weight: 2}
		rules := api.RulesPatch{Role: role, DefaultTimeLimit: new(api.Seconds(60)), MaxTimeLimit: new(api.Seconds(90)), LimitsPerUser: oneCPU, MaxWaitingTasksPerUser: new(5)}
		forecast := must(r.WhatIf(r.ctx, api.WhatIf{
			Quotas: []api.QuotaPatch{quota}, Weights: []api.Weight{weight}, Rules: []api.RulesPatch{rules},
			AddAgents: []api.AgentSpec{{Resources: oneCPU}}, RemoveAgents: []string{"a"}, Tasks: []api.WhatIfTask{{FrameworkID: "f", Submission: leased("t", 2)}},
		}, true))
		same(r, forecast.Roles[0].NextRun.Allocated, oneCPU)

		_, err := r.SetQuota(r.ctx, quota, false)
		r.wantCode(err, api.CodeOverCapacity)
		same(r, must(r.SetQuota(r.ctx, quota, true)).Guarantees, nine)
		check(r.SetWeight(r.ctx, weight))
		set := must(r.SetRules(r.ctx, rules))
		same(r, must(r.Role(r.ctx, role)).Rules, &set.Rules)
		same(r, must(r.Role(r.ctx, role)).Weight, 2)
		same(r, must(r.Shares(r.ctx, "eng")).Total, 2)

		check(errors.Join(r.RemoveQuota(r.ctx, "web"), r.RemoveWeight(r.ctx, role), r.RemoveRules(r.ctx, role)))
		roles := must(r.Roles(r.ctx))
		same(r, len(roles), 2)
		same(r, roles[1].Weight, 1)
		same(r, roles[1].Rules, nil)
		same(r, must(r.WhoAmI(r.ctx)).Access, "admin")
		same(r, must(r.ReloadConfig(r.ctx)).Changed, []string{})
	})
}

func TestListsFollowTheirPages(t *testing.T) {
	play(t, "", func(r *rig) {
		must(r.Submit(r.ctx, "f", leased("t", 5), 0))
		r.intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			query := req.URL.Query()
			query.Set("limit", "2")
			req.URL.RawQuery = query.Encode()
			next.ServeHTTP(w, req)
		})
		var ids []string
		for _, task := range must(r.Tasks(r.ctx, client.TaskFilter{})) {
			ids = append(ids, task.ID)
		}
		same(r, ids, []string{"t-0", "t-1", "t-2", "t-3", "t-4"})
	})
}
