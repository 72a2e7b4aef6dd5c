package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/allot/allot/internal/resources"
)

func disable(s *State, indices ...int) error {
	return failure(s.UpdateAgent("a", AgentPatch{DisabledGPUs: &indices}))
}

func (c *timed) wantGPUs(total resources.Quantity) {
	c.t.Helper()
	wantEqual(c.t, "the cluster's GPUs", new(c.Total()).GPUs(), total*resources.One)
}

func TestADisabledGPULeavesTheTotalsOnceItIsFree(t *testing.T) {
	c := newTimed(t)
	must(c.UpdateAgent("a", AgentPatch{Resources: new(amount("gpus:4"))}))
	c.start("ops", "whole", "gpus:1", 0)
	c.start("ops", "part", "gpus:0.4", 0)
	c.start("ops", "rest", "gpus:0.4", 0)
	check(disable(c.State, 1, 2))
	c.wantGPUs(3)
	c.finish("part")
	c.restart(0)
	c.wantGPUs(3)
	wantEqual(t, "the device for a fraction", fmt.Sprint(offer(c.State, "ops", "gpus:0.1").GPUIndices), "[3]")
	c.finish("rest")
	c.wantGPUs(2)
	c.wantTask("whole", TaskStaging, "")
	check(disable(c.State))
	c.wantGPUs(4)
}

func TestDisabledGPUsOutlastARegistrationAndFollowAResize(t *testing.T) {
	s := newCluster(t, "gpus:4")
	wantError(t, disable(s, 4), ErrInvalid, "has no GPU 4")
	check(disable(s, 3, 1, 3))
	check(addAgent(s, "a", "gpus:4"))
	wantEqual(t, "after registering again", fmt.Sprint(must(s.Agent("a")).DisabledGPUs), "[1 3]")
	resized := must(s.UpdateAgent("a", AgentPatch{Resources: new(amount("gpus:3"))}))
	wantEqual(t, "after a resize", fmt.Sprint(resized.DisabledGPUs, resized.Free.Resources), "[1] gpus:2")
}

func TestADisabledGPUCannotBeReservedButCanBeUnreserved(t *testing.T) {
	s, both := newCluster(t, "gpus(ops):2"), amount("gpus:2").Unreserved
	check(disable(s, 0))
	wantEqual(t, "free", fmt.Sprint(must(s.Unreserve("a", "ops", both)).Free.Resources), "gpus:1")
	wantError(t, failure(s.Reserve("a", "ops", both)), ErrConflict, "its tasks and disabled GPUs leave is gpus:1")
}

func TestAReasonLastsUntilTheAgentIsBackInService(t *testing.T) {
	s := newCluster(t, "gpus:2")
	must(s.UpdateAgent("a", AgentPatch{Active: new(false), DisabledGPUs: &[]int{1}, Reason: new("Xid 79")}))
	wantEqual(t, "with a GPU still disabled", must(s.UpdateAgent("a", AgentPatch{Active: new(true)})).Reason, "Xid 79")
	check(disable(s))
	wantEqual(t, "in service", must(s.Agent("a")).Reason, "")
	must(s.SetMaintenanceFor("a", &Window{s.stamp(), time.Hour}, new("firmware")))
	s.Advance(s.now.Add(time.Hour))
	wantEqual(t, "after the window", must(s.Agent("a")).Reason, "")
}

func TestANewReasonKeepsTheAnswersToAWindow(t *testing.T) {
	s := newCluster(t, "cpus:1")
	launch(s, "ops", "t", "cpus:1")
	window := Window{Start: s.stamp().Add(time.Hour)}
	must(s.SetMaintenanceFor("a", &window, new("fan")))
	must(s.AnswerInverseOffer("f", must(s.InverseOffers("f"))[0].ID, true, time.Hour))
	a := must(s.SetMaintenanceFor("a", new(window), new("fans")))
	wantEqual(t, "the reason and the answers", fmt.Sprintf("%s %v", a.Reason, a.Answers), "fans map[f:true]")
}
