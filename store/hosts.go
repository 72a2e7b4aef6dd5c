package store

import (
	"strconv"
	"strings"

	"github.com/allot/allot/internal/policy"
)

// Each agent numbers its GPUs from 0, so two agents of one host grant the same devices.

// hostKey returns the key of an agent in the index of those with GPUs. With no id it is where those of a host start.
func hostKey(hostname, id string) string { return strconv.Quote(policy.HostOf(hostname)) + id }

func (s *State) countHost(a *Agent, sign sign) {
	if a.Resources.GPUs() == 0 {
		return
	}
	key := hostKey(a.Hostname, a.ID)
	if n, _ := s.gpuHosts.Get(key); n+int(sign) == 0 {
		s.gpuHosts.Delete(key)
	} else {
		s.gpuHosts.Set(key, n+int(sign))
	}
}

// GPUTwin returns the id of another agent that has GPUs on the same host, if spec has some too, or else "".
func (s *State) GPUTwin(spec *AgentSpec) (twin string) {
	if spec.Resources.GPUs() == 0 {
		return ""
	}
	host := hostKey(spec.Hostname, "")
	s.gpuHosts.Ascend(host, func(key string, _ int) bool {
		id, same := strings.CutPrefix(key, host)
		if same && id != spec.ID {
			twin = id
		}
		return same && twin == ""
	})
	return twin
}
