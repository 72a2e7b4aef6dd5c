// Package config reads Allot's settings from flags, the environment and a file.
package config

import (
	"errors"
	"fmt"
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

	// Credentials is the path of a file. RateLimits is one too, or the JSON itself.
	Credentials, RateLimits string
	TLSCert, TLSKey         string
	Insecure                bool
	AllowedHosts            []string

	Etcd         Etcd
	AdvertiseURL string
	// Restore is the path of a backup.
	Restore string

	PerFrameworkMetrics bool
	LogLevel            zerolog.Level
	LogFormat           string

	// Version asks for the version to be printed, and nothing else.
	Version bool

	// Warnings lists what was passed over.
	Warnings []string

	// args is the command line, which a reload reads again.
	args []string
	// inFile is the text that the file gives for each setting, whether or not something goes over it.
	inFile map[string]string
}

// Etcd says how to reach etcd. Without endpoints, the state is kept in the data folder.
type Etcd struct {
	Endpoints                                 []string
	Prefix, CA, Cert, Key, User, PasswordFile string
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
		s.offerSection(),
		{"Agents", []setting{
			{"domain", "", "the server's own region/zone, or Mesos's JSON for it", domain(&s.Domain)},
			{"require_agent_domain", "false", "refuse agents that have no domain", boolean(&s.Store.RequireAgentDomain)},
			{"whitelist", "", "file of the hostnames that take new grants, one to a line", text(&s.Whitelist)},
		}},
		s.accessSection(),
		s.failoverSection(),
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
		{"hold_after", "10s", "how long a task waits before room is held for it", duration(&s.Policy.HoldAfter)},
		{"hold_timeout", "30m", "how long a hold lasts past the time when it was expected to be met", positiveDuration(&s.Policy.HoldTimeout)},
		{"overdue_after", "12h", "how long a task leads its framework's queue before it holds ahead of the fair order; 0 is never", duration(&s.Policy.OverdueAfter)},
		{"preemption_grace", "30s", "how long a task has to end when it is evicted or reaches its time limit", duration(&s.Policy.PreemptionGrace)},
		{"preempt_for", string(allocation.ForGuarantees), "what preemptible tasks are evicted for: guarantees, or shares as well",
			choice(&s.Policy.PreemptFor, allocation.ForGuarantees, allocation.ForShares)},
		{"keep_per_free_gpu", "", "what tasks without GPUs must leave for each free GPU, such as cpus:2;mem:8GB", besideGPUs(&s.Policy.KeepPerFreeGPU)},
		{"usage_half_life", "0s", "how fast past use fades from the fair order; with 0 it does not count", duration(&s.Store.UsageHalfLife)},
	}}
}

func (s *Settings) offerSection() section {
	return section{"Offers", []setting{
		{"allocation_interval", "1s", "pause between periodic runs; with 0, runs happen only on request", duration(&s.Policy.Interval)},
		{"offer_timeout", "60s", "how long an unanswered offer lasts; 0 is for ever", duration(&s.Store.OfferTimeout)},
		{"min_allocatable_resources", "cpus:0.01|mem:32", "least that is worth offering: | is or, ; is and", minimum(&s.Policy.Minimum)},
		{"filter_gpu_resources", "true", "offer agents with GPUs only to frameworks with GPU_RESOURCES", boolean(&s.Policy.FilterGPUs)},
	}}
}

func (s *Settings) accessSection() section {
	return section{"Access", []setting{
		{"credentials", "", "JSON file of principals and their secrets; without it everything is open", path(&s.Credentials)},
		{"tls_cert", "", "PEM file of the server's certificate, to serve HTTPS", path(&s.TLSCert)},
		{"tls_key", "", "PEM file of that certificate's key", path(&s.TLSKey)},
		{"insecure", "false", "listen beyond loopback without credentials", boolean(&s.Insecure)},
		{"allowed_hosts", "", "the only names to answer to, besides localhost and IP addresses, split by commas", hostNames(&s.AllowedHosts)},
		{"rate_limits", "", "requests a second for each principal, as Mesos's JSON or a file of it", jsonOrPath(&s.RateLimits)},
	}}
}

func (s *Settings) failoverSection() section {
	return section{"Backup and failover", []setting{
		{"restore", "", "backup to load before serving; refused if there is data already", path(&s.Restore)},
		{"etcd", "", "URLs of etcd, split by commas, to keep the state there and elect a leader", urls(&s.Etcd.Endpoints)},
		{"advertise_url", "", "where the other servers reach this one; by default where it listens", oneURL(&s.AdvertiseURL)},
		{"etcd_prefix", "/allot", "start of this cluster's keys in etcd", text(&s.Etcd.Prefix)},
		{"etcd_ca", "", "PEM file of the authority that signed etcd's certificate", path(&s.Etcd.CA)},
		{"etcd_cert", "", "PEM file of the certificate to show to etcd", path(&s.Etcd.Cert)},
		{"etcd_key", "", "PEM file of that certificate's key", path(&s.Etcd.Key)},
		{"etcd_user", "", "user to log in to etcd as", text(&s.Etcd.User)},
		{"etcd_password_file", "", "file of that user's password", path(&s.Etcd.PasswordFile)},
	}}
}

// check refuses settings that do not go together.
func (s *Settings) check() error {
	switch {
	case !s.IP.IsLoopback() && s.Credentials == "" && !s.Insecure:
		return fmt.Errorf("ip %v is beyond loopback, where anyone could change the cluster; set credentials, or set insecure to allow that", s.IP)
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("tls_cert and tls_key go together")
	case (s.Etcd.Cert == "") != (s.Etcd.Key == ""):
		return errors.New("etcd_cert and etcd_key go together")
	case (s.Etcd.User == "") != (s.Etcd.PasswordFile == ""):
		return errors.New("etcd_user and etcd_password_file go together")
	case len(s.Etcd.Endpoints) > 0 && s.AdvertiseURL == "" && s.IP.IsUnspecified():
		return fmt.Errorf("advertise_url is needed with etcd, since ip %v does not tell the other servers where this one is", s.IP)
	case len(s.Etcd.Endpoints) == 0 && s.Etcd.CA+s.Etcd.Cert+s.Etcd.User != "":
		return errors.New("etcd_ca, etcd_cert and etcd_user need etcd; without it the state would go to work_dir")
	}
	return nil
}
