// Package config reads Allot's settings from flags, the environment and a file.
package config

import (
	"net/netip"

	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/store"
)

// Settings is everything that an operator can set.
type Settings struct {
	File    string
	IP      netip.Addr
	Port    int
	WorkDir string

	Policy allocation.Options
	Store  store.Options
	Domain store.Domain
	// Whitelist is the path of a file.
	Whitelist string

	PerFrameworkMetrics bool
	LogLevel            zerolog.Level
	LogFormat           string

	// Version asks for the version to be printed, and nothing else.
	Version bool

	// Warnings lists what was passed over.
	Warnings []string

	// args is the command line, which a reload reads again.
	args []string
}

// The formats of the log.
const (
	LogAuto    = "auto"
	LogConsole = "console"
	LogJSON    = "json"
)

// setting declares one flag, which is also its variable and its key in the file.
type setting struct {
	name, initial, help string
	value               value
}

type section struct {
	title    string
	settings []setting
}

func (s *Settings) sections() []section {
	return []section{
		{"Server", []setting{
			{"config", "", "YAML file of settings", text(&s.File)},
			{"ip", "127.0.0.1", "address to listen on", address(&s.IP)},
			{"port", "5050", "port to listen on; 0 takes a free one", integer(&s.Port, 65535)},
			{"work_dir", "./allot-data", "folder for the stored state", text(&s.WorkDir)},
			{"log_level", "info", "debug, info, warn or error", logLevel(&s.LogLevel)},
			{"log_format", LogAuto, "console, json, or auto for console on a terminal", choice(&s.LogFormat, LogAuto, LogConsole, LogJSON)},
			{"version", "false", "print the version and exit", boolean(&s.Version)},
		}},
		s.policySection(),
		{"Offers", []setting{
			{"allocation_interval", "1s", "pause between periodic runs; with 0, runs happen only on request", duration(&s.Policy.Interval)},
			{"offer_timeout", "60s", "how long an unanswered offer lasts; 0 is for ever", duration(&s.Store.OfferTimeout)},
			{"min_allocatable_resources", "cpus:0.01|mem:32", "least that is worth offering: | is or, ; is and", minimum(&s.Policy.Minimum)},
			{"filter_gpu_resources", "true", "offer agents with GPUs only to frameworks with GPU_RESOURCES", boolean(&s.Policy.FilterGPUs)},
		}},
		{"Agents", []setting{
			{"domain", "", "the server's own region/zone, or Mesos's JSON for it", domain(&s.Domain)},
			{"require_agent_domain", "false", "refuse agents that have no domain", boolean(&s.Store.RequireAgentDomain)},
			{"whitelist", "", "file of the hostnames that take new grants, one to a line", text(&s.Whitelist)},
		}},
		{"History and metrics", []setting{
			{"max_completed_frameworks", "50", "deleted frameworks to keep", integer(&s.Store.MaxCompletedFrameworks, 1_000_000)},
			{"max_completed_tasks_per_framework", "1000", "ended tasks to keep for each framework", integer(&s.Store.MaxCompletedTasksPerFramework, 10_000_000)},
			{"usage_retention_days", "400", "past days to keep in the history of use", integer(&s.Store.UsageRetentionDays, 36_500)},
			{"publish_per_framework_metrics", "true", "publish the series that name a framework", boolean(&s.PerFrameworkMetrics)},
		}},
	}
}

func (s *Settings) policySection() section {
	return section{"Sharing", []setting{
		{"fair_sharing_excluded_resource_names", "", "resources that do not count toward shares, split by commas", resourceNames(&s.Policy.ExcludedFromShares)},
		{"placement", string(allocation.Pack), "how a submitted task's agent is chosen: pack or spread", choice(&s.Policy.Placement, allocation.Pack, allocation.Spread)},
		{"hold_after", "10s", "how long a task waits before it may hold an agent", duration(&s.Policy.HoldAfter)},
		{"hold_timeout", "30m", "how long a hold lasts without progress", positiveDuration(&s.Policy.HoldTimeout)},
		{"preemption_grace", "30s", "how long an evicted task has to end", duration(&s.Policy.PreemptionGrace)},
	}}
}
