package store

import "slices"

// The master of a gang listens on one of these ports, which are below those that Linux gives to outgoing connections.
const firstMasterPort, masterPorts = 20_000, 10_000

// Peers is what the commands of a gang need to find each other.
type Peers struct {
	// Hosts has the hostnames by rank, until the command has started.
	Hosts []string `json:"hosts,omitempty"`
	Port  int      `json:"port"`
}

// withoutHosts keeps what the next gang on the agent has to know. The peers may be nil.
func (p *Peers) withoutHosts() *Peers {
	if p == nil {
		return nil
	}
	return &Peers{Port: p.Port}
}

// peersOf returns the peers of a gang that is about to be placed, or nil if it has no commands.
func (s *State) peersOf(tasks []Assignment) *Peers {
	first := tasks[0].Task.Record
	if first.Gang == 0 || !slices.ContainsFunc(tasks, func(as Assignment) bool { return as.Task.Record.Command != nil }) {
		return nil
	}
	tasks = slices.SortedFunc(slices.Values(tasks), func(a, b Assignment) int { return a.Task.Record.GangRank() - b.Task.Record.GangRank() })
	peers, taken := &Peers{}, map[int]bool{}
	for _, as := range tasks {
		peers.Hosts = append(peers.Hosts, as.Agent.Hostname)
	}
	for _, t := range s.current(tasks[0].Agent).tasks {
		if t.record.Peers != nil {
			taken[t.record.Peers.Port] = true
		}
	}
	// Each gang and attempt starts its search elsewhere, since a port that was just closed may not be free yet.
	for i := range uint64(masterPorts) {
		peers.Port = firstMasterPort + int((first.Gang+uint64(len(first.Earlier))+i)%masterPorts)
		if !taken[peers.Port] {
			break
		}
	}
	return peers
}
