// Package login keeps what a person needs to call a server: its address, their secret, and the certificate to trust.
package login

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
)

// DefaultURL is where a server without settings listens.
const DefaultURL = "http://127.0.0.1:5050"

// Login is the way to one server.
type Login struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitzero"`
	// Certificate is the PEM text to trust. Without it, CURL_CA_BUNDLE or the system's authorities are trusted.
	Certificate string `json:"certificate,omitzero"`
}

// Path returns the file of the stored login.
func Path() (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "allot", "login.json"), err
}

// Current returns the stored login, with ALLOT_URL and ALLOT_TOKEN over it.
func Current() (Login, error) {
	path, err := Path()
	if err != nil {
		// Without a home there is nowhere to have stored one.
		path = ""
	}
	return CurrentAt(path)
}

// CurrentAt is [Current] with the login stored in another file, or in none if path is empty.
func CurrentAt(path string) (Login, error) {
	l, err := stored(path)
	given := os.Getenv("ALLOT_URL")
	// A service may have a home that it cannot read, and the variables say all that is needed.
	if err != nil && given == "" {
		return l, err
	}
	if given != "" {
		// Scripts have always taken a secret in the address, as curl does.
		var secret string
		if u, err := url.Parse(given); err == nil && u.User != nil {
			secret, _ = u.User.Password()
			u.User = nil
			given = u.String()
		}
		address, err := CleanURL(given)
		if err != nil {
			return l, fmt.Errorf("ALLOT_URL %w", err)
		}
		// A secret goes only to the server that it was stored for.
		if address != l.URL {
			l = Login{URL: address}
		}
		l.Secret = cmp.Or(secret, l.Secret)
	}
	l.URL, l.Secret = cmp.Or(l.URL, DefaultURL), cmp.Or(os.Getenv("ALLOT_TOKEN"), l.Secret)
	if strings.ContainsFunc(l.Secret, unicode.IsControl) {
		return l, errors.New("ALLOT_TOKEN has a line break or another control character")
	}
	return l, nil
}

func stored(path string) (l Login, err error) {
	if path == "" {
		return l, nil
	}
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l, nil
	case err != nil:
		return l, fmt.Errorf("cannot read the stored login: %w", err)
	// The decoder's error could quote the secret.
	case json.Unmarshal(text, &l) != nil || l.URL == "":
		return Login{}, fmt.Errorf("%s is damaged; run allot login again", path)
	}
	return l, nil
}

// Store replaces the login in a file, which only its owner can read.
func (l Login) Store(path string) error {
	text, err := json.Marshal(l, jsontext.WithIndent("  "))
	if err != nil {
		return errors.New("the secret is not valid UTF-8")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(append(text, '\n')); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// CleanURL returns a server's address in the one form in which addresses are compared.
// Its errors continue a sentence, and do not quote the text, which may hold a secret.
func CleanURL(text string) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return "", errors.New("must start with http:// or https://, and name a host")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", errors.New("must have no user, secret or query in it")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// TLS returns the settings that trust what the login says.
func (l Login) TLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	trusted, source := []byte(l.Certificate), "the login"
	if l.Certificate == "" {
		bundle := os.Getenv("CURL_CA_BUNDLE")
		if bundle == "" || !strings.HasPrefix(l.URL, "https:") {
			return config, nil
		}
		text, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("CURL_CA_BUNDLE: %w", err)
		}
		trusted, source = text, "CURL_CA_BUNDLE"
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(trusted) {
		return nil, fmt.Errorf("%s has no certificate in PEM form", source)
	}
	return config, nil
}
