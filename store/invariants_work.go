package store

import "maps"

// work checks commands, copies, dependencies and gangs against the tasks.
func (c *audit) work() {
	commands, copies, placed, blocked := map[uint64]int{}, map[*outcome]outcome{}, map[*gang]int{}, map[*dependency]int{}
	c.tasks.from("", func(t *task) bool {
		r := t.record
		if r.Command != nil {
			commands[r.CommandSeq]++
		}
		if t.copies != nil {
			again := copies[t.copies]
			again.enter(t)
			copies[t.copies] = again
		}
		if g := c.gangs[r.Gang]; g != nil && t.agent != nil {
			placed[g]++
		}
		if t.dependency != nil {
			blocked[t.dependency]++
		}
		c.taskAtWork(t)
		return true
	})
	c.require(maps.Equal(commands, c.commands), "cluster", "its counts of commands are off")
	for o, again := range copies {
		c.require(o.kept == again.kept && o.live == again.live && (!o.commands || o.failure == again.failure), "cluster", "the outcome of some copies is off")
	}
	for _, g := range c.gangs {
		c.require(g.placed == placed[g], "cluster", "a gang's count of placed tasks is off")
	}
	for d, tasks := range blocked {
		c.require(d.blocked == tasks, "cluster", "a dependency's count of blocked tasks is off")
	}
}

func (c *audit) taskAtWork(t *task) {
	r, settled := t.record, len(c.chores.queue) == 0
	c.require(r.awaitsOthers() == (t.dependency != nil), r.key(), "is blocked without a dependency, or the reverse")
	c.require(!r.Blocked || r.State == TaskPending && t.hold == nil, r.key(), "is blocked, and holds something")
	c.require(!r.Blocked || r.awaitsOthers() || c.gangs[r.Gang].placed > 0, r.key(), "waits for a gang that has left its agents")
	c.require(!r.runsCommand() || t.agent.record.Runner != nil, r.key(), "is on an agent that runs no commands")
	c.require(!settled || t.dependency == nil || t.dependency.left > 0 && !t.dependency.failed, r.key(), "waits for tasks that have ended")
	c.require(!settled || !t.parked || t.keeper() != nil, r.key(), "is kept for nothing")
}
