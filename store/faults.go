package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/allot/allot/internal/resources"
)

// Fault is something that a machine has found wrong with itself. Faults are kept apart from what operators
// take out of service, so that neither undoes the other.
type Fault struct {
	// GPU is nil if the whole machine is out of service.
	GPU    *int   `json:"gpu,omitzero"`
	Reason string `json:"reason"`
}

func (f Fault) equal(o Fault) bool { return f.Reason == o.Reason && equalOrNil(f.GPU, o.GPU) }

// TakesGrants reports whether neither an operator nor a fault has drained the agent.
func (a *Agent) TakesGrants() bool {
	return a.Active && !slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.GPU == nil })
}

// GPUsOut returns, in order, the devices that an operator or a fault has disabled.
func (a *Agent) GPUsOut() []int {
	if len(a.Faults) == 0 {
		return a.DisabledGPUs
	}
	out := slices.Clone(a.DisabledGPUs)
	for _, f := range a.Faults {
		if f.GPU != nil {
			out = append(out, *f.GPU)
		}
	}
	slices.Sort(out)
	return slices.Compact(out)
}

// Reasons returns an operator's reason and those of the faults, as one text.
func (a *Agent) Reasons() string {
	var parts []string
	if a.Reason != "" {
		parts = append(parts, a.Reason)
	}
	for _, f := range a.Faults {
		if f.GPU == nil {
			parts = append(parts, f.Reason)
		} else {
			parts = append(parts, fmt.Sprintf("GPU %d: %s", *f.GPU, f.Reason))
		}
	}
	return strings.Join(parts, "; ")
}

func (spec *AgentSpec) lacksGPUOf(f Fault) bool {
	return f.GPU != nil && (*f.GPU < 0 || *f.GPU >= int(spec.Resources.GPUs()/resources.One))
}

func (spec *AgentSpec) checkFaults() error {
	if most := 2*int(spec.Resources.GPUs()/resources.One) + 8; len(spec.Faults) > most {
		return invalid("faults", fmt.Sprintf("has %d entries, and the limit for this agent is %d", len(spec.Faults), most))
	}
	for i, f := range spec.Faults {
		if spec.lacksGPUOf(f) {
			return invalid(fmt.Sprintf("faults[%d].gpu", i), fmt.Sprintf("the agent %q has no GPU %d", spec.ID, *f.GPU))
		}
		if f.Reason == "" || len(f.Reason) > maxValueBytes {
			return invalid(fmt.Sprintf("faults[%d].reason", i), fmt.Sprintf("must have 1 to %d bytes", maxValueBytes))
		}
	}
	return nil
}

func faultBytes(faults []Fault) (n int) {
	for _, f := range faults {
		n += len(f.Reason)
	}
	return n
}

// faults returns the list for an agent's next record. That of a device which the agent no longer has leaves it.
func (p *AgentPatch) faults(next *Agent) []Fault {
	if p.Faults != nil {
		return *p.Faults
	}
	return slices.DeleteFunc(slices.Clone(next.Faults), next.lacksGPUOf)
}
