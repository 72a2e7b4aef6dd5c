package shipping

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/allot/allot/internal/machine"
)

type amounts = map[string]float64

type agent struct {
	Hostname   string             `json:"hostname"`
	Resources  amounts            `json:"resources"`
	Reserved   map[string]amounts `json:"reserved"`
	Attributes map[string]string  `json:"attributes"`
	Reachable  bool               `json:"reachable"`
}

func (h *host) agent() agent { return get[agent](h.server, "/v1/agents/box") }

func TestRegisterMeasuresTheMachine(t *testing.T) {
	h := newHost(t)
	h.plugIn("Model B", "Model A", "Model B")
	start(t, h.env(), script("register-host.sh")).exits(0, "3 GPUs")
	name := must(os.Hostname())
	got := get[agent](h.server, "/v1/agents/"+name)
	equal(t, "hostname", got.Hostname, name)
	equal(t, "attributes", got.Attributes, map[string]string{"gpu_model": "Model A, Model B"})
	equal(t, "resources", got.Resources, amounts{
		"cpus": machine.CPUs(), "mem": float64(must(machine.Memory()) >> 20), "disk": float64(must(disk.Usage("/")).Total >> 20), "gpus": 3,
	})

	start(t, h.env(), script("with-resources.sh"), "--gpus", "2", "--", "env").exits(0, "CUDA_VISIBLE_DEVICES=0,1\n", "CUDA_DEVICE_ORDER=PCI_BUS_ID\n")
}

func TestRegisterFollowsAChangingMachine(t *testing.T) {
	h := newHost(t)
	sizes := []string{"--cpus=4", "--mem=1GB", "--disk=0"}
	h.register(sizes...).exits(0, "0 GPUs")
	h.register(sizes...).exits(0)
	h.call(http.MethodPatch, "/v1/agents/box", `{"resources": "cpus:3;cpus(ml):1;mem:1GB;fpga:1", "attributes": {"rack": "r1"}}`)

	const odd = "-x \"$(id)\" \\ a=b\n任务"
	h.plugIn("A", "A")
	h.register(append(sizes, "--attribute", "note="+odd)...).exits(0)
	want := agent{
		Hostname: "box", Resources: amounts{"cpus": 4, "mem": 1024, "fpga": 1, "gpus": 2}, Reserved: map[string]amounts{"ml": {"cpus": 1}},
		Attributes: map[string]string{"rack": "r1", "gpu_model": "A", "note": odd}, Reachable: true,
	}
	equal(t, "with new GPUs", h.agent(), want)

	user := h.with("--gpus 2", "echo started; read -r")
	user.await("started")
	h.register(append(sizes, "--gpus=1")...).exits(1, "end them first")
	h.register("--gpus=3").exits(1, "nvidia-smi lists 2")
	h.standIn("nvidia-smi", "echo no driver; exit 9")
	h.register(sizes...).exits(1, "nothing was changed", "no driver")
	equal(t, "after refusals", h.agent(), want)
	user.send("\n").exits(0)

	// This is again what was first registered, which the server takes for a retry.
	h.register(append(sizes, "--gpus=0")...).exits(0)
	delete(want.Resources, "gpus")
	delete(want.Attributes, "gpu_model")
	equal(t, "without GPUs", h.agent(), want)
	h.register("--gpus=0", "--domain=eu/a").exits(0, "keeps its domain")
}

func TestRegisterKeepsTheHeartbeat(t *testing.T) {
	h := newHost(t)
	h.crash()
	h.register().exits(1, "cannot register box")
	beating := h.register("--heartbeat-timeout=2")
	beating.await("trying again")
	h.restart()
	beating.await("is registered")
	h.call(http.MethodDelete, "/v1/agents/box", "")
	beating.await("(?s)is registered.*is registered")

	user := h.with("--role ml", "echo started; read -r")
	user.await("started")
	path := h.onlyTask("ml").path()
	beating.signal(syscall.SIGSTOP)
	equal(t, "without heartbeats", get[task](h.server, path+"?wait=1m&state=TASK_RUNNING").State, "TASK_UNREACHABLE")
	beating.signal(syscall.SIGCONT)
	equal(t, "with them", get[task](h.server, path+"?wait=1m&state=TASK_UNREACHABLE").State, "TASK_RUNNING")
	user.send("\n").exits(0)
	beating.signal(syscall.SIGTERM).exits(143)
}

func TestRegisterOnceReportsLostGPUsButNoProcesses(t *testing.T) {
	h := newHost(t)
	h.plugIn("A", "A", "A")
	h.smiSays("gpus", "echo 0, GPU-0, A; echo 1, GPU-1, A; echo '"+lostGPU+"'")
	h.smiSays("processes", "echo GPU-0, 77")
	h.register().exits(0, "register-host.sh: box is registered", "3 GPUs")
	h.awaitFaults("2: " + lostGPU)
	equal(t, "attributes", h.agent().Attributes, map[string]string{"gpu_model": "A"})

	h.smiSays("gpus", "echo No devices were found; exit 6")
	h.register().exits(0, "0 GPUs")
	h.awaitFaults()
}

func TestScriptsRefuseBadInput(t *testing.T) {
	h := newBox(t)
	for options, want := range map[string]string{
		"--cpu 1": "is not an option", "--mem": "needs a value", "--mem lots": "mem", "--attribute x": "KEY=VALUE",
		"--heartbeat-timeout 1m": "whole number", "--disk-path /no/such": "cannot measure", "--gpus 1.5": "whole number",
		"--insecure": "is not an option", "http://localhost": "is not an option",
	} {
		h.register(strings.Fields(options)...).exits(1, want)
	}
	for options, want := range map[string]string{
		"--gpu 1": "is not an option", "--gpus 1.5": "gpus", "--role a//b": "slash", "--lease 0": "above 0", "--priority x": "whole number", "--label =x": "KEY=VALUE",
	} {
		h.with(options, "true").exits(125, want)
	}
	start(t, h.env(), script("with-resources.sh"), "--gpus=1").exits(125, "no command")
	start(t, h.env(), script("with-resources.sh"), "--", "no-such-program").exits(127, "no such command")
	equal(t, "tasks", strings.TrimSpace(h.call(http.MethodGet, "/v1/tasks", "")), `{"tasks":[]}`)
	equal(t, "resources", h.agent().Resources, amounts{"cpus": 8, "mem": 8192, "gpus": 1})
	for _, name := range []string{"register-host.sh", "with-resources.sh", "install.sh", "package.sh"} {
		start(t, h.env(), script(name), "--help").exits(0, "Usage: ")
	}
}
