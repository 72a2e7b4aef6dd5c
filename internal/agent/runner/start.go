package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/allot/allot/internal/supervise"
)

const usualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// errStopped says that a stop came before the start.
var errStopped = errors.New("it was stopped before it started")

// start starts what prepare returns, unless a stop comes first. prepare may never return, as on a mount that hangs.
func start(prepare func() (*exec.Cmd, error), stops <-chan time.Duration) (*supervise.Process, error) {
	var cmd *exec.Cmd
	prepared := make(chan error, 1)
	go func() {
		var err error
		cmd, err = prepare()
		prepared <- err
	}()
	select {
	case <-stops:
		return nil, errStopped
	case err := <-prepared:
		if err != nil {
			return nil, err
		}
	}
	process, err := supervise.Start(cmd, strayGrace)
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", cmd.Args[0], causeOf(err))
	}
	return process, nil
}

// prepare enters the folder, finds the program and opens the log, all with the account's rights alone.
func (o *order) prepare() (*exec.Cmd, error) {
	command, who := &o.Launch.Command, &o.Account
	env := map[string]string{"HOME": who.Home, "USER": who.Name, "LOGNAME": who.Name, "PATH": usualPath}
	maps.Copy(env, command.Env)
	env["PWD"] = cmp.Or(command.Cwd, who.Home)
	delete(env, "ALLOT_MARK")
	cmd := &exec.Cmd{Args: command.Argv, Env: []string{o.Mark}, SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: who.credential()}}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		cmd.Env = append(cmd.Env, name+"="+env[name])
	}
	var log *os.File
	if err := who.do(func() (err error) {
		if err := os.Chdir(env["PWD"]); err != nil {
			return fmt.Errorf("cannot enter the folder %s: %w", env["PWD"], causeOf(err))
		}
		if cmd.Path, err = findProgram(command.Argv[0], env["PATH"]); err != nil {
			return err
		}
		if log, err = who.openLog(command.Output, os.O_WRONLY|os.O_APPEND|os.O_CREATE); err != nil {
			return fmt.Errorf("cannot write the log %s: %w", command.Output, err)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	return cmd, nil
}

func findProgram(name, searchPath string) (string, error) {
	// The keeper starts nothing else, so its own PATH is free to be the command's.
	if err := os.Setenv("PATH", searchPath); err != nil {
		return "", err
	}
	switch path, err := exec.LookPath(name); {
	case err == nil, errors.Is(err, exec.ErrDot):
		return path, nil
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("cannot run %s: no such program in its PATH", name)
	default:
		return "", fmt.Errorf("cannot run %s: %w", name, causeOf(errors.Unwrap(err)))
	}
}

// causeOf leaves out the call and the path, which the caller words better.
func causeOf(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
