package usage

import (
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// Tally is some tasks and what they hold or ask for.
type Tally struct {
	Tasks     int
	Resources resources.Scalars
}

var liveTasks = source[store.LiveTask]{taskReader, "role, framework, user, gpu_model, agent, state, type, label:KEY, attribute:KEY"}

func taskReader(d Dimension) reader[store.LiveTask] {
	if key, ok := d.keyAfter(Label); ok {
		return func(t *store.LiveTask) string { return t.Labels[key] }
	}
	if key, ok := d.keyAfter(Attribute); ok {
		return func(t *store.LiveTask) (value string) {
			if t.Agent != nil {
				value, _ = t.Agent.Attribute(key)
			}
			return value
		}
	}
	return map[Dimension]reader[store.LiveTask]{
		Role:      func(t *store.LiveTask) string { return t.Role },
		Framework: func(t *store.LiveTask) string { return t.FrameworkID },
		User:      func(t *store.LiveTask) string { return t.User },
		GPUModel:  modelInUse,
		Agent:     func(t *store.LiveTask) string { return t.AgentID },
		State:     func(t *store.LiveTask) string { return string(t.State) },
		Type:      func(t *store.LiveTask) string { return string(t.UsageType()) },
	}[d]
}

// modelInUse goes by the agent as it is now, as quotas do.
func modelInUse(t *store.LiveTask) string {
	if len(t.Grant.GPUIndices) == 0 {
		return ""
	}
	return t.Agent.Attributes[resources.ModelAttribute]
}

// CheckForTasks reports why tasks cannot be grouped or filtered by the dimensions.
func CheckForTasks(dimensions ...Dimension) error { return liveTasks.check(dimensions) }

// OfTasks sums tasks. The query's dimensions must have passed [CheckForTasks].
func OfTasks(tasks []store.LiveTask, q Query) []Group[Tally] {
	g := newGrouping[store.LiveTask, Tally](liveTasks, q)
	for i := range tasks {
		if sum := g.sumOf(&tasks[i]); sum != nil {
			sum.Tasks++
			sum.Resources.Add(new(tasks[i].Resources().Scalars()))
		}
	}
	return g.sorted()
}
