package shipping

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/internal/testrig/testport"
)

func TestTheUnitRestartsAfterACrashButNotAfterBadSettings(t *testing.T) {
	t.Parallel()
	unit := read(repository, "deploy/package/allot.service")
	staysDown := func(p *process) bool {
		return strings.Contains(unit, "\nRestartPreventExitStatus="+strconv.Itoa(p.status())+"\n")
	}
	equal(t, "stays down after a bad setting", staysDown(start(t, []string{}, installed(t), "--port=x").exits(2)), true)
	// Go's runtime ends the process at this signal as it does at a panic.
	crashed := startServer(t, []string{}, installed(t)).signal(syscall.SIGQUIT).exits(128 + int(syscall.SIGABRT))
	equal(t, "stays down after a crash", staysDown(crashed), false)
}

func TestFirstStartUnderAParentThatCannotBeRead(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	folder := filepath.Join(parent, "data")
	check(t, os.Mkdir(folder, 0o700))
	// This leaves the owner what 0711 leaves to others.
	check(t, os.Chmod(parent, 0o111))
	t.Cleanup(func() { check(t, os.Chmod(parent, 0o700)) })
	command := []string{installed(t), "--port=" + testport.Reserve(t), "--work_dir=" + folder}
	if os.Geteuid() == 0 {
		// With its capabilities, root reads any folder.
		need(t, "setpriv", "the package util-linux")
		command = append([]string{"setpriv", "--inh-caps=-all", "--bounding-set=-all"}, command...)
	}
	start(t, []string{}, command[0], command[1:]...).await(`"listening"`)
}
