package api

import "time"

// Role is a team or queue. Amounts cover its subtree.
type Role struct {
	Role          string    `json:"role"`
	Guarantees    Resources `json:"guarantees"`
	Limits        Resources `json:"limits"`
	Weight        float64   `json:"weight"`
	DominantShare float64   `json:"dominant_share"`
	PastShare     float64   `json:"past_share"`
	Allocated     Resources `json:"allocated"`
	Offered       Resources `json:"offered"`
	Pending       Resources `json:"pending"`
	PendingTasks  int       `json:"pending_tasks"`
	Reserved      Resources `json:"reserved"`
	Consumed      Resources `json:"consumed"`
	Rules         *Rules    `json:"rules,omitzero"`
	Frameworks    []string  `json:"frameworks"`
	// Version changes with its quota, weight and rules.
	Version string `json:"version"`
}

// RoleSettings is a role's quota and weight after a change.
type RoleSettings struct {
	Quota
	Weight  float64 `json:"weight"`
	Version string  `json:"version"`
}

// RoleList is one page of roles.
type RoleList struct {
	Roles []Role `json:"roles"`
	Next  string `json:"next,omitempty"`
}

// QuotaPatch changes a role's quota. A map that is not nil replaces all the guarantees, or all the limits.
type QuotaPatch struct {
	Role       string    `json:"role"`
	Guarantees Resources `json:"guarantees,omitzero"`
	Limits     Resources `json:"limits,omitzero"`
}

// Quota is what a role is sure to get, and what it cannot exceed.
type Quota struct {
	Role       string    `json:"role"`
	Guarantees Resources `json:"guarantees"`
	Limits     Resources `json:"limits"`
	// Warnings are set only in the reply to a change.
	Warnings []string `json:"warnings,omitempty"`
}

// Weight is a role's claim beside its siblings.
type Weight struct {
	Role   string  `json:"role"`
	Weight float64 `json:"weight"`
}

// Rules are a role's house rules. A zero is no rule.
type Rules struct {
	DefaultTimeLimit       Seconds   `json:"default_time_limit_seconds,omitzero"`
	MaxTimeLimit           Seconds   `json:"max_time_limit_seconds,omitzero"`
	LimitsPerUser          Resources `json:"limits_per_user"`
	MaxWaitingTasksPerUser int       `json:"max_waiting_tasks_per_user,omitzero"`
}

// RoleRules are the rules of one role.
type RoleRules struct {
	Role string `json:"role"`
	Rules
	// Warnings are set only in the reply to a change.
	Warnings []string `json:"warnings,omitempty"`
}

// RulesPatch changes a role's rules. A zero or an empty map removes one.
type RulesPatch struct {
	Role                   string    `json:"role"`
	DefaultTimeLimit       *Seconds  `json:"default_time_limit_seconds,omitzero"`
	MaxTimeLimit           *Seconds  `json:"max_time_limit_seconds,omitzero"`
	LimitsPerUser          Resources `json:"limits_per_user,omitzero"`
	MaxWaitingTasksPerUser *int      `json:"max_waiting_tasks_per_user,omitzero"`
}

// RoleShare is what a role has, beside what it is due. Amounts cover its subtree.
type RoleShare struct {
	Role      string    `json:"role"`
	Allocated Resources `json:"allocated"`
	// Due is what it would have if today's running and waiting tasks were placed afresh.
	Due           Resources `json:"due"`
	Pending       Resources `json:"pending"`
	DominantShare float64   `json:"dominant_share"`
	PastShare     float64   `json:"past_share"`
}

// Shares is roles at one moment, by name.
type Shares struct {
	AsOf time.Time `json:"as_of"`
	// Total counts all that match, which may be more than are listed.
	Total int         `json:"total"`
	Roles []RoleShare `json:"roles"`
}
