package explain

import (
	"testing"

	"github.com/allot/allot/store"
)

func TestAgentsAreCountedAndTheFirstFewNamed(t *testing.T) {
	var agents Agents
	for _, want := range []string{"1 agent (a)", "2 agents (a, b)", "3 agents (a, b, c)", "4 agents (a, b, c, ...)"} {
		agents = append(agents, &store.AgentBooks{Record: &store.Agent{AgentSpec: store.AgentSpec{ID: string(rune('a' + len(agents)))}}})
		if got := agents.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
