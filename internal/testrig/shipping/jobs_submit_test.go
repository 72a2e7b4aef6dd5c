package shipping

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestJobsOfASweepRunOnceEachAndShareNoGPU(t *testing.T) {
	c := newCluster(t)
	open := c.gate("gate")
	// The machines share a hostname, so a command tells its own by the work folder in its keeper's arguments.
	id := c.alice.submit("--gpus 1 --count 200", `gpu=$(grep -ao 'box-[0-9]' /proc/$PPID/cmdline)-$CUDA_VISIBLE_DEVICES
		exec 9>>"$gpu"; flock -n 9 || exit 9
		echo "$gpu" >>gpus; echo "$ALLOT_INDEX" >>ran; flock -s gate true`)
	c.awaitLines("ran", 12)
	open()
	c.alice.allot("wait", id).exits(0)
	equal(t, "the copies that ran", c.lines("ran"), indices(200))
	equal(t, "the GPUs used", slices.Compact(c.lines("gpus")), strings.Fields(
		"box-0-0 box-0-1 box-0-2 box-0-3 box-1-0 box-1-1 box-1-2 box-1-3 box-2-0 box-2-1 box-2-2 box-2-3"))
	for _, b := range c.boxes {
		eventually(t, "the records left on "+b.name, 0, func() int { return len(b.records("*")) })
	}
}

func TestJobsOfAGangEndTogether(t *testing.T) {
	c := newCluster(t)
	open := c.gate("gate")
	id := c.alice.submit("--gpus 4 --count 2 --gang", `echo "$ALLOT_RANK of $ALLOT_SIZE on $ALLOT_HOSTS at $MASTER_ADDR:$MASTER_PORT" >>members
		[ "$ALLOT_RANK" = 1 ] || exec sleep 100
		flock -s gate true; exit 3`)
	c.awaitLines("members", 2)
	open()
	c.alice.allot("wait", id).exits(3)
	first, second := c.awaitTask(id+"-0", "TASK_KILLED gang_member_ended 143"), c.awaitTask(id+"-1", "TASK_FAILED 3")

	members := c.lines("members")
	_, port, _ := strings.Cut(members[0], ":")
	place := fmt.Sprintf(" of 2 on %s,%s at %[1]s:%[3]s", first.Hostname, second.Hostname, port)
	equal(t, "what the members were told", members, []string{"0" + place, "1" + place})
	equal(t, "the length of the port", len(port), 5)
}

func TestJobsWaitForThoseThatTheyComeAfter(t *testing.T) {
	c := newCluster(t)
	open := c.gate("gate")
	sweep := c.alice.submit("--count 3", `flock -s gate true; echo "$ALLOT_INDEX" >>results`)
	report := c.alice.submit("--after "+sweep, `sort results >report; exit 4`)
	never := c.alice.submit("--after "+report, `echo ran >never`)
	c.awaitTask(sweep+"-2", "TASK_RUNNING")
	c.alice.allot("why", report).exits(0, sweep)
	open()
	c.alice.allot("wait", never).exits(123)
	c.awaitTask(report, "TASK_FAILED 4")
	c.awaitTask(never, "TASK_KILLED dependency_failed")
	equal(t, "the report", c.lines("report"), indices(3))
	equal(t, "what came after the failure", c.lines("never"), nil)
}

func TestJobsGetTheirArgumentsAsTheyAre(t *testing.T) {
	c := newCluster(t)
	id := c.alice.submitProgram("", "printf", "[%s]", "$HOME; *", "", "a\nb")
	c.alice.allot("wait", id).exits(0)
	equal(t, "the log", read(c.shared, "allot-"+id+".log"), "[$HOME; *][][a\nb]")
}
