package cli

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/allot/allot/api"
)

// causes is the parts of an agent's one reason, which is written as in "GPU 1,3: ECC errors; new fans".
type causes struct {
	gpus    map[int]string
	machine string
}

// withoutFaults returns an agent as operators have left it. A change that started from its faults too would make them outlast their cause.
func withoutFaults(agent api.Agent) api.Agent {
	if own := agent.Drain; own != nil {
		agent.Active, agent.DisabledGPUs, agent.Reason = own.Active, own.DisabledGPUs, own.Reason
	}
	return agent
}

func faultWords(fault api.Fault) string {
	if fault.GPU == nil {
		return fault.Reason
	}
	return "GPU " + strconv.Itoa(*fault.GPU) + ": " + fault.Reason
}

func causesOf(agent api.Agent) causes {
	labelled := regexp.MustCompile(`^GPU (\d+(?:,\d+)*): (.*)$`)
	c := causes{gpus: map[int]string{}}
	var rest []string
	for part := range strings.SplitSeq(agent.Reason, "; ") {
		match := labelled.FindStringSubmatch(part)
		if match == nil {
			rest = append(rest, part)
			continue
		}
		for index := range strings.SplitSeq(match[1], ",") {
			if gpu, err := strconv.Atoi(index); err == nil && slices.Contains(agent.DisabledGPUs, gpu) {
				c.gpus[gpu] = match[2]
			}
		}
	}
	if text := strings.Join(rest, "; "); !agent.Active || agent.Maintenance != nil {
		c.machine = text
	} else if len(c.gpus) == 0 {
		// A reason that a program gave has no label, and here it can only be about the GPUs.
		c.blame(agent.DisabledGPUs, text)
	}
	return c
}

// blame sets the part of some GPUs. An empty text removes it.
func (c causes) blame(gpus []int, text string) {
	for _, gpu := range gpus {
		c.gpus[gpu] = strings.NewReplacer("; ", ", ", "\n", " ").Replace(text)
	}
}

func (c causes) String() string {
	var parts []string
	for left := slices.Sorted(maps.Keys(c.gpus)); len(left) > 0; {
		text := c.gpus[left[0]]
		alike := slices.DeleteFunc(slices.Clone(left), func(gpu int) bool { return c.gpus[gpu] != text })
		left = slices.DeleteFunc(left, func(gpu int) bool { return c.gpus[gpu] == text })
		if text != "" {
			parts = append(parts, "GPU "+joinInts(alike)+": "+text)
		}
	}
	if c.machine != "" {
		parts = append(parts, c.machine)
	}
	return strings.Join(parts, "; ")
}
