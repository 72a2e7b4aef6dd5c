// Package verdict names the reasons for which something is not granted. The parts
// of the planner answer their checks with these, runs act on the answers, and
// explanations report them, so the two cannot disagree.
package verdict

// Code names a reason, as the API shows it. The zero value is none.
type Code string

// The codes. docs/tasks.md gives their meanings.
const (
	NoAgents     Code = "no_agents"
	TooLarge     Code = "too_large"
	Fragmented   Code = "fragmented"
	ClusterFull  Code = "cluster_full"
	QuotaLimit   Code = "quota_limit"
	UserLimit    Code = "user_limit"
	Headroom     Code = "guarantee_headroom"
	KeptForGPUs  Code = "kept_for_gpus"
	Reserved     Code = "reserved_for_other_role"
	Constraint   Code = "constraint"
	GPUFilter    Code = "gpu_filter"
	Region       Code = "region"
	Whitelist    Code = "whitelist"
	Maintenance  Code = "maintenance"
	BelowMinimum Code = "below_minimum"
	Declined     Code = "declined"
	Suppressed   Code = "suppressed"
	Inactive     Code = "inactive"
	Held         Code = "held_for_other_task"
	Gang         Code = "gang"
	Behind       Code = "behind_in_fair_order"
	NoRunner     Code = "no_runner"
	Dependency   Code = "dependency"
)

// Obstacle is why something cannot be granted. The zero value is no obstacle.
type Obstacle struct {
	Code Code
	// Resource is set if quota is in the way: a limit, headroom, or what a hold has set aside of those.
	Resource string
}

// IsQuota reports whether quota is in the way, and room is not.
func (o Obstacle) IsQuota() bool { return o.Resource != "" }

// IsLimit reports whether a limit is in the way, on a role or on a user.
func (o Obstacle) IsLimit() bool { return o.Code == QuotaLimit || o.Code == UserLimit }

// Blocks reports whether there is an obstacle.
func (o Obstacle) Blocks() bool { return o.Code != "" }
