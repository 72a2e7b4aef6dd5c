package runner

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// MakePrivateFolder makes a folder if it is missing. It refuses one in which someone else could replace a login or a record.
func MakePrivateFolder(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && (ownerOf(info) != os.Geteuid() || info.Mode().Perm()&0o022 != 0) {
		return fmt.Errorf("another account owns %s, or can write to it; give a --work-dir that is the agent's alone", path)
	}
	return err
}

func (r *Runner) openFolder() (err error) {
	for _, folder := range []string{r.config.WorkDir, r.recordsDir()} {
		if err := MakePrivateFolder(folder); err != nil {
			return err
		}
	}
	if r.lock, err = os.Open(r.recordsDir()); err != nil {
		return err
	}
	if err := syscall.Flock(int(r.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another agent is using it; give each its own --work-dir")
	} else if err != nil {
		return err
	}
	if r.instance, err = instanceIn(r.config.WorkDir, thisMachine()); err != nil {
		return err
	}
	return r.adoptAll()
}

func (r *Runner) recordsDir() string { return filepath.Join(r.config.WorkDir, "commands") }

// machine has two names, since clones of an image often share the id, and containers often have none.
type machine struct{ id, hostname string }

func thisMachine() machine {
	id, _ := os.ReadFile("/etc/machine-id")
	hostname, _ := os.Hostname()
	return machine{string(id), hostname}
}

// instanceIn returns the name by which the server knows the owner of these records. A copy of the folder has another,
// and so has the same folder on another machine.
func instanceIn(folder string, on machine) (string, error) {
	path := filepath.Join(folder, "instance")
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		seed = []byte(rand.Text())
		err = renameio.WriteFile(path, seed, 0o600, renameio.WithTempDir(folder))
	}
	if err != nil {
		return "", err
	}
	info, err := os.Stat(folder)
	if err != nil {
		return "", err
	}
	// The device is left out, since its number can change at a restart, and the machine would then be refused its own name.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", seed, on.id, on.hostname, info.Sys().(*syscall.Stat_t).Ino))
	return hex.EncodeToString(sum[:16]), nil
}
