package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/internal/agent"
	"github.com/allot/allot/internal/resources"
)

type agentFlags struct {
	trustFlags
	host, domain                    word
	cpus, mem, disk, diskPath, gpus word
	attributes                      keyValues
	timeout                         wholeSeconds
	workDir, runAs                  word
	heartbeat, insecure, noStart    bool
	// script is the name under which register-host.sh was called.
	script string
}

func (f *agentFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.trustFlags.declare(cmd)
	flags.BoolVar(&f.noStart, "no-start", false, "only join, and leave the start to a service")
	flags.Var(&f.workDir, "work-dir", "`FOLDER` of its login and records (default: /var/lib/allot-agent for root, or else ~/.local/state/allot-agent-HOSTNAME)")
	flags.Var(&f.runAs, "run-as", "run everyone's commands as this `ACCOUNT`")
	flags.BoolVar(&f.insecure, "insecure", false, "take commands without TLS or credentials too")

	f.diskPath = "/"
	flags.Var(&f.host, "host", "the agent's hostname and id (default: this machine's name, and the id that the secret is for)")
	flags.Var(&f.cpus, "cpus", "share `N` cpus, in place of all")
	flags.Var(&f.gpus, "gpus", "share the first `N` GPUs, in place of all")
	flags.Var(&f.mem, "mem", "share this much memory: a `SIZE` in MiB, or with a unit such as 64GB")
	flags.Var(&f.disk, "disk", "share this much disk: a `SIZE` likewise")
	flags.Var(&f.diskPath, "disk-path", "measure the file system of this `FOLDER`")
	flags.Var(&f.attributes, "attribute", "for constraints; may be repeated")
	flags.Var(&f.domain, "domain", "where the machine is, as `REGION/ZONE`")
	flags.Var(&f.timeout, "heartbeat-timeout", "unreachable after this long without a heartbeat (default: the one it has, or else 60)")
	flags.BoolVar(&f.heartbeat, "heartbeat", false, "has no effect, since the agent always sends heartbeats")

	flags.StringVar(&f.script, "as-script", "", "")
	flags.Lookup("as-script").Hidden = true
}

// config returns what the flags say of the machine. The server checks the amounts.
func (f *agentFlags) config() (config agent.Config, err error) {
	config = agent.Config{
		Hostname: string(f.host), Named: f.host != "", Insecure: f.insecure, HeartbeatTimeout: f.timeout.Duration,
		CPUs: api.Amount(f.cpus), Mem: api.Amount(f.mem), Disk: api.Amount(f.disk), DiskPath: string(f.diskPath), Attributes: map[string]string{},
	}
	if !config.Named {
		if config.Hostname, err = os.Hostname(); err != nil {
			return config, fmt.Errorf("this machine has no name, so give --host: %w", err)
		}
	}
	config.ID = asID(config.Hostname)
	config.Domain.Region, config.Domain.Zone, _ = strings.Cut(string(f.domain), "/")
	for key, values := range f.attributes {
		config.Attributes[key] = values[len(values)-1]
	}
	if f.gpus != "" {
		count, err := strconv.Atoi(string(f.gpus))
		if err != nil || count < 0 || count > resources.MaxDevices {
			return config, wrongUse(fmt.Sprintf("--gpus takes a whole number up to %d, not %q", resources.MaxDevices, f.gpus))
		}
		config.GPUs = &count
	}
	return config, nil
}
