package config

const (
	useEtcd        = "Allot fails over with etcd, so set etcd to its URLs, or leave this out for a single server"
	useCredentials = "set credentials, which turns authentication on and gives each principal its access"
	useAdvertise   = "set advertise_url to where the other servers reach this one"
	useHeartbeats  = "give each agent a heartbeat_timeout_seconds when it is registered"
	useStderr      = "the log goes to standard error; see log_level and log_format"
	useDRF         = "the order is always weighted DRF, so leave this out"
)

// mesosFlags says what takes the place of the flags of a Mesos master that are not settings here.
var mesosFlags = map[string]string{
	"zk": useEtcd, "zk_session_timeout": useEtcd, "quorum": useEtcd,
	"registry": "the state is kept in work_dir, or in etcd if that is set",

	"roles":   `roles need no declaring; to keep a principal to some, list them as its "roles" in credentials`,
	"weights": "set weights while the server runs, with POST /v1/weights or PUT /weights",

	"acls": useCredentials, "authenticate": useCredentials, "authenticate_frameworks": useCredentials,
	"authenticate_agents": useCredentials, "authenticate_slaves": useCredentials,
	"authenticate_http": useCredentials, "authenticate_http_frameworks": useCredentials,
	"authenticate_http_readonly": useCredentials, "authenticate_http_readwrite": useCredentials,

	"hostname": useAdvertise, "advertise_ip": useAdvertise, "advertise_port": useAdvertise,
	"cluster": "a cluster is named by its job in Prometheus, and kept apart in etcd by etcd_prefix",

	"agent_ping_timeout": useHeartbeats, "max_agent_ping_timeouts": useHeartbeats, "agent_reregister_timeout": useHeartbeats,
	"slave_ping_timeout": useHeartbeats, "max_slave_ping_timeouts": useHeartbeats, "slave_reregister_timeout": useHeartbeats,

	"log_dir": useStderr, "logging_level": useStderr, "quiet": useStderr,
	"allocator": useDRF, "role_sorter": useDRF, "user_sorter": useDRF, "framework_sorter": useDRF,
}

// insteadOf returns what to add to a message about an unknown name: nothing, unless Mesos has it.
func insteadOf(name string) string {
	if advice, ok := mesosFlags[canonical(name)]; ok {
		return "; " + advice
	}
	return ""
}
