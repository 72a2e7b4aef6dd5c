package api

// WhatIf is a change that is only tried.
type WhatIf struct {
	Quotas       []QuotaPatch `json:"quotas,omitzero"`
	Weights      []Weight     `json:"weights,omitzero"`
	Rules        []RulesPatch `json:"rules,omitzero"`
	AddAgents    []AgentSpec  `json:"add_agents,omitzero"`
	RemoveAgents []string     `json:"remove_agents,omitzero"`
	Tasks        []WhatIfTask `json:"tasks,omitzero"`
}

// WhatIfTask is a submission that is only tried. It cannot have a list of tasks.
type WhatIfTask struct {
	FrameworkID string `json:"framework_id"`
	Submission
}

// Forecast is what a change would do.
type Forecast struct {
	Roles []RoleForecast `json:"roles"`
	// Preempted is the tasks that the next run would evict.
	Preempted []Task `json:"preempted"`
}

// RoleForecast is what a change would do to one role.
type RoleForecast struct {
	Role    string   `json:"role"`
	Current Standing `json:"current"`
	NextRun Standing `json:"next_run"`
	// Settled is where today's running and waiting tasks would stand if placed afresh under the change.
	Settled Standing `json:"settled"`
	// SettledWithout is the same without the change, so the difference of the two is the change's own effect.
	SettledWithout Standing `json:"settled_without"`
}

// Standing is where a role stands at one moment. Amounts cover its subtree.
type Standing struct {
	Allocated     Resources `json:"allocated"`
	DominantShare float64   `json:"dominant_share"`
	PendingTasks  int       `json:"pending_tasks"`
}
