package shipping

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/allot/allot/api"
)

const lostGPU = "Unable to determine the device handle for GPU2: 0000:C1:00.0: Unknown Error"

// startAgent starts the agent box, which looks at its GPUs twice a second.
func (h *host) startAgent(folder string, flags ...string) *process {
	return start(h.t, h.env(), installed(h.t), append([]string{"agent", "--host=box", "--heartbeat-timeout=2", "--work-dir=" + folder}, flags...)...)
}

func (h *host) record() api.Agent { return get[api.Agent](h.server, "/v1/agents/box") }

// awaitRecord returns once the agent box is as it is wanted.
func (h *host) awaitRecord(wanted string, is func(api.Agent) bool) {
	h.t.Helper()
	for deadline, poll := time.Now().Add(patience), time.Tick(20*time.Millisecond); !is(h.record()); <-poll {
		if time.Now().After(deadline) {
			h.t.Fatalf("wanted %s, but the agent is %s", wanted, h.call(http.MethodGet, "/v1/agents/box", ""))
		}
	}
}

// awaitFaults takes each as "GPU: reason", where -1 is the whole machine.
func (h *host) awaitFaults(want ...string) {
	h.t.Helper()
	h.awaitRecord(fmt.Sprintf("the faults %q", want), func(a api.Agent) bool {
		return slices.EqualFunc(a.Faults, want, func(fault api.Fault, want string) bool {
			if fault.GPU == nil {
				return "-1: "+fault.Reason == want
			}
			return strconv.Itoa(*fault.GPU)+": "+fault.Reason == want
		})
	})
}

func TestAgentFollowsItsGPUs(t *testing.T) {
	h := newHost(t)
	const two = "echo 0, GPU-0, A; echo 1, GPU-1, A; "
	h.plugIn("A", "A", "B")
	h.startAgent(t.TempDir(), "--insecure").await("3 GPUs, and takes commands")
	h.call(http.MethodPatch, "/v1/agents/box", `{"disabled_gpus": [0], "reason": "fan"}`)

	h.smiSays("gpus", two+"echo '"+lostGPU+"' >&2; exit 255")
	h.awaitFaults("2: " + lostGPU)
	equal(t, "disabled", h.record().DisabledGPUs, []int{0, 2})
	h.smiSays("gpus", two)
	h.awaitFaults("2: nvidia-smi does not list it")
	h.smiSays("gpus", "echo no driver; exit 9")
	const broken = ": nvidia-smi failed. It said: no driver"
	h.awaitFaults("0"+broken, "1"+broken, "2"+broken)
	equal(t, "GPUs and model", string(h.record().Resources["gpus"])+" "+h.record().Attributes["gpu_model"], "3 A, B")

	h.smiSays("gpus", two+"echo 2, GPU-2, B; echo 3, GPU-3, B")
	h.awaitFaults()
	got := h.record()
	equal(t, "GPUs", got.Resources["gpus"], "4")
	equal(t, "the operator's drain", fmt.Sprint(got.DisabledGPUs, " ", got.Reason), "[0] fan")
}

func TestAgentDisablesAGPUWithAStranger(t *testing.T) {
	h := newHost(t)
	h.plugIn("A", "A")
	folder := t.TempDir()
	first := h.startAgent(folder)
	first.await("is registered")
	h.allotRun("--gpus 1", untilALine).await("started")
	h.smiSays("processes", "echo GPU-0, 70; echo GPU-1, 71")
	const stranger = "1: in use without a grant, by process 71"
	h.awaitFaults(stranger)

	first.signal(syscall.SIGTERM).exits(0)
	second := h.startAgent(folder)
	second.await("(?s)GPU 1 is disabled.*is registered")
	h.awaitFaults(stranger)
	h.smiSays("processes", "echo GPU-0, 70")
	h.awaitFaults()
}

func TestAgentKeepsItsHeartbeatWhileNvidiaSMIHangs(t *testing.T) {
	h := newHost(t)
	h.plugIn("A")
	agent := h.startAgent(t.TempDir())
	agent.await("is registered")
	beats := func() int { return strings.Count(h.output(), "/heartbeat") }
	h.smiSays("gpus", `: >"$0.hangs"; exec sleep 100`)
	h.awaitRecord("nvidia-smi to hang", func(api.Agent) bool {
		_, err := os.Stat(filepath.Join(h.bin, "nvidia-smi.hangs"))
		return err == nil
	})
	before := beats()
	h.awaitRecord("more heartbeats", func(api.Agent) bool { return beats() > before+2 })
	equal(t, "faults before the call is given up", h.record().Faults, nil)
	agent.signal(syscall.SIGINT).exits(0)
}

func TestAgentWithABrokenDriver(t *testing.T) {
	h := newHost(t)
	h.standIn("nvidia-smi", "echo no driver; exit 9")
	h.startAgent(t.TempDir()).exits(1, "nothing was changed", "no driver")

	// One that is known stays, since it may have commands.
	h.call(http.MethodPost, "/v1/agents", `{"id": "box", "resources": "cpus:1;gpus:1;fpga:1", "attributes": {"gpu_model": "A"}}`)
	h.startAgent(t.TempDir(), "--insecure", "--domain=eu/a").await("1 GPUs")
	h.awaitFaults("0: nvidia-smi failed. It said: no driver")
	got := h.record()
	equal(t, "what it has", fmt.Sprint(got.Attributes, got.Resources["fpga"], got.Domain, got.HeartbeatTimeout), "map[gpu_model:A]1{eu a} 2")
}

func TestAgentThatIsTooSmallForItsTasksWaitsForThem(t *testing.T) {
	h := newBox(t)
	user := h.allotRun("--cpus 4", untilALine)
	user.await("started")
	h.startAgent(t.TempDir(), "--insecure", "--cpus=2").await("takes no new tasks until")
	equal(t, "active", h.record().Active, false)
	user.send("\n").exits(0)
	h.awaitRecord("the new size", func(a api.Agent) bool { return a.Active && a.Resources["cpus"] == "2" })
}

func TestAgentLeavesTheNameOfALiveMachine(t *testing.T) {
	for _, flag := range []string{"--insecure", "--insecure=false"} {
		t.Run(flag, func(t *testing.T) {
			h := newHost(t)
			first := h.startAgent(t.TempDir(), flag, "--cpus=1", "--heartbeat-timeout=600")
			first.await("is registered")
			h.startAgent(t.TempDir(), flag, "--cpus=2").exits(1, "cannot register box")
			h.register("--cpus=2").exits(1, "cannot register box")
			equal(t, "cpus", h.record().Resources["cpus"], "1")

			// The name of a silent machine may be taken.
			first.signal(syscall.SIGSTOP)
			h.call(http.MethodPatch, "/v1/agents/box", `{"heartbeat_timeout_seconds": 0.1}`)
			h.awaitRecord("it to be unreachable", func(a api.Agent) bool { return !a.Reachable })
			h.startAgent(t.TempDir(), flag, "--cpus=2", "--heartbeat-timeout=600").await("is registered with 2 cpus")
		})
	}
}

func TestAgentExitsWhenItsNameHasBeenTaken(t *testing.T) {
	h := newHost(t)
	first := h.startAgent(t.TempDir(), "--insecure")
	first.await("is registered")
	first.signal(syscall.SIGSTOP)
	h.awaitRecord("it to be unreachable", func(a api.Agent) bool { return !a.Reachable })
	h.startAgent(t.TempDir(), "--insecure", "--heartbeat-timeout=600").await("is registered")
	first.signal(syscall.SIGCONT).exits(1, "cannot register box")
}

func TestAgentWaitsForTheServerAndRegistersAgain(t *testing.T) {
	h := newHost(t)
	h.crash()
	agent := h.startAgent(t.TempDir())
	agent.await("trying again")
	h.restart()
	agent.await("is registered")
	h.call(http.MethodDelete, "/v1/agents/box", "")
	agent.await("(?s)is registered.*is registered")
	equal(t, "runner", h.record().Runner, nil)
	equal(t, "warnings", strings.Count(agent.output(), "takes no commands, since the server has no credentials"), 1)
}

func TestAnIdleAgentIsSmall(t *testing.T) {
	h := newHost(t)
	h.plugIn("A")
	agent := h.startAgent(t.TempDir(), "--insecure")
	agent.await("is registered")
	status := read("/proc", strconv.Itoa(agent.cmd.Process.Pid), "status")
	if kib := must(strconv.Atoi(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindStringSubmatch(status)[1])); kib > 30<<10 {
		t.Errorf("it uses %d KiB", kib)
	}
}
