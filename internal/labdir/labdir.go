// Package labdir writes the folder from which a secured server starts: its settings, credentials and certificate.
package labdir

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/allot/allot/internal/access"
)

// SettingsFile is the name of the settings in the folder.
const SettingsFile = "allot.yaml"

// Lab says where the server listens, and by which names it is called.
type Lab struct {
	IP    netip.Addr
	Port  uint16
	Hosts []string
}

const settings = `# allot --help lists every setting.
ip: %q
port: %d
work_dir: %q
credentials: %q
tls_cert: %q
tls_key: %q
# Who has used much lately goes later. Past use fades by half in this time.
usage_half_life: 1weeks
`

type file struct {
	path string
	text []byte
	mode fs.FileMode
}

// Write makes the files in a folder, which must be an absolute path. If any is there already, it leaves all as it was.
func (l Lab) Write(folder string) (paths []string, err error) {
	in := func(name string) string { return filepath.Join(folder, name) }
	certificate, key, err := l.selfSigned()
	if err != nil {
		return nil, fmt.Errorf("cannot make the certificate: %w", err)
	}
	// Nobody is told this secret. It lets whoever can edit the file have the server reload it.
	credentials, err := access.FormatEntries([]access.Entry{{Principal: "allot-users", Secret: access.NewSecret(), Access: access.Admin}})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	for _, f := range []file{
		{in(SettingsFile), fmt.Appendf(nil, settings, l.IP, l.Port, in("data"), in("credentials.json"), in("cert.pem"), in("key.pem")), 0o644},
		{in("credentials.json"), credentials, 0o600},
		{in("cert.pem"), certificate, 0o644},
		{in("key.pem"), key, 0o600},
	} {
		if err := f.create(); err != nil {
			for _, made := range paths {
				err = errors.Join(err, os.Remove(made))
			}
			return nil, err
		}
		paths = append(paths, f.path)
	}
	return paths, nil
}

func (f file) create() error {
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is there already, so nothing was written; choose another folder", f.path)
	}
	if err != nil {
		return err
	}
	_, err = out.Write(f.text)
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return errors.Join(err, os.Remove(f.path))
	}
	return nil
}
