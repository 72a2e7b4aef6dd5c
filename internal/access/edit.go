package access

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
)

// NewSecret returns a secret of at least 128 random bits.
func NewSecret() string { return rand.Text() }

// Check reports why the server would refuse the entry.
func (e Entry) Check() error {
	return cmp.Or(checkPrincipal(e.Principal), checkSecret(e.Secret), e.checkRights())
}

// ReadEntries returns the entries of a credentials file that the server would take.
func ReadEntries(path string) ([]Entry, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if _, err := ParseCredentials(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file, err := parseFile[credentialsFile](text, credentialsExample)
	if err != nil {
		return nil, err
	}
	return file.Credentials, nil
}

// FormatEntries returns the text of a credentials file, unless the server would refuse it.
func FormatEntries(entries []Entry) ([]byte, error) {
	text, err := json.Marshal(credentialsFile{entries}, jsontext.WithIndent("  "))
	if err == nil {
		_, err = ParseCredentials(text)
	}
	return append(text, '\n'), err
}

// EditEntries changes a credentials file. Edits take turns, and a reader sees the old file or the new one.
func EditEntries(path string, change func([]Entry) ([]Entry, error)) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// The lock is on the folder, since the file is replaced.
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("cannot lock %s: %w", folder.Name(), err)
	}
	entries, err := ReadEntries(path)
	if err != nil {
		return err
	}
	entries, err = change(entries)
	if err != nil {
		return err
	}
	text, err := FormatEntries(entries)
	if err != nil {
		return err
	}
	if err := replace(path, text); err != nil {
		return fmt.Errorf("cannot replace %s: %w", path, err)
	}
	return folder.Sync()
}

// replace keeps the file's owner and mode, so that the server can still read it after root's edit.
func replace(path string, text []byte) error {
	old, err := os.Stat(path)
	if err != nil {
		return err
	}
	next, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }()
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		if err := next.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	if err := next.Chmod(old.Mode().Perm()); err != nil {
		return err
	}
	if _, err := next.Write(text); err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}
