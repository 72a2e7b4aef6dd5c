package cli

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot/allot/internal/labdir"
)

func (a *app) initCommand() *cobra.Command {
	var lab labdir.Lab
	cmd := &cobra.Command{
		Use: "init DIR", Short: "Write settings, credentials and a certificate for a lab", Args: takes(1, 1),
		Long: `Writes what a secured server needs into a folder, and prints the next commands.
Past use counts in the fair order, with a half-life of a week. It overwrites nothing.`,
		Example:           "  allot init ~/lab\n  allot init /srv/allot --host allot.example.org --port 5443",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              func(_ *cobra.Command, args []string) error { return a.initLab(lab, args[0]) },
	}
	cmd.Flags().StringSliceVar(&lab.Hosts, "host", nil, "`NAME` or address by which others call the server, beside its hostname; may be repeated")
	cmd.Flags().TextVar(&lab.IP, "ip", netip.IPv4Unspecified(), "`ADDRESS` to listen on")
	cmd.Flags().Uint16Var(&lab.Port, "port", 5050, "`PORT` to listen on")
	return cmd
}

func (a *app) initLab(lab labdir.Lab, folder string) error {
	if folder == "" || lab.Port == 0 || !lab.IP.IsValid() {
		return wrongUse("DIR and --ip cannot be empty, nor --port 0")
	}
	isHost := regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`).MatchString
	for _, host := range lab.Hosts {
		if _, err := netip.ParseAddr(host); err != nil && !isHost(host) {
			return wrongUse(fmt.Sprintf("--host takes a name or an address, with no port, not %q", host))
		}
	}
	if hostname, err := os.Hostname(); err == nil && isHost(hostname) {
		lab.Hosts = append(lab.Hosts, hostname)
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	paths, err := lab.Write(folder)
	if err != nil {
		return err
	}
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return a.print(
		"Wrote "+strings.Join(paths, ", ")+" in "+folder+". Next:", "",
		"  export ALLOT_CONFIG="+quoted(filepath.Join(folder, labdir.SettingsFile)),
		"  allot server &",
		"  allot users add NAME --admin      # yourself",
		"  allot users add NAME --role ROLE  # each of the others",
		"  allot users add --agent HOST      # each machine, which then runs the allot agent line that this prints",
	)
}

// quoted returns text as one word of a shell's command.
func quoted(text string) string {
	if regexp.MustCompile(`^[\w@%+=:,./-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
