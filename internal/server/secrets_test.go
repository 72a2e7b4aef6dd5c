package server

import (
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/internal/testrig/etcdtest"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func unzipText(t *testing.T, zipped string) string {
	t.Helper()
	reader, err := gzip.NewReader(strings.NewReader(zipped))
	check(t, err)
	text, err := io.ReadAll(reader)
	check(t, err)
	return string(text)
}

// trusting returns a new client of the same server that trusts one authority.
func (c *client) trusting(authority string) *client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority))
	next := newClient(c.t, c.url)
	next.http.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return next
}

// asAdmin returns a client of the same server that logs in with HTTP Basic.
func (c *client) asAdmin(secret string) *client {
	return &client{c.t, strings.Replace(c.url, "://", "://ops:"+secret+"@", 1), c.http}
}

func adminFile(secret string) string {
	return `{"credentials": [{"principal": "ops", "secret": "` + secret + `", "access": "admin"}]}`
}

func TestRefusesToListenOpenly(t *testing.T) {
	t.Parallel()
	// The port opens after the data folder, and this one cannot, so nothing listens even if the refusal is broken.
	notFolder := filepath.Join(t.TempDir(), "file")
	writeFile(t, notFolder, "")
	for _, ip := range []string{"0.0.0.0", "::"} {
		code, message := refusedStart(t, allot(t, "--ip="+ip, "--work_dir="+notFolder))
		equal(t, "exit code", code, 2)
		mentions(t, message, "beyond loopback", "credentials", "insecure")
	}
}

func TestCertificateIsReloaded(t *testing.T) {
	t.Parallel()
	files, renewal := etcdtest.NewCertificates(t), etcdtest.NewCertificates(t)
	first, second := readText(t, files.Cert), readText(t, renewal.Cert)
	server := startProcess(t, "--tls_cert="+files.Cert, "--tls_key="+files.Key)
	server.trusting(first).do("GET /ready", "")
	plain := newClient(t, strings.Replace(server.url, "https:", "http:", 1))
	equal(t, "status without TLS", statusOf(plain.try("GET /ready", "")), http.StatusBadRequest)
	mentions(t, server.log.await(t, "TLS handshake"), `"level":"warn"`)

	writeFile(t, files.Cert, second)
	server.signal(syscall.SIGHUP)
	mentions(t, server.log.await(t, "reload failed"), "does not match")
	server.trusting(first).do("GET /ready", "")

	writeFile(t, files.Key, readText(t, renewal.Key))
	server.signal(syscall.SIGHUP)
	server.log.await(t, "reloaded")
	server.trusting(second).do("GET /ready", "")
	_, err := server.trusting(first).try("GET /ready", "")
	if _, refused := errors.AsType[x509.UnknownAuthorityError](err); !refused {
		t.Errorf("trusting only the old certificate gave %v", err)
	}
}

func TestStandbyForwardsOverTLSWithCredentials(t *testing.T) {
	t.Parallel()
	const secret = "a-long-enough-secret"
	files, credentials := etcdtest.NewCertificates(t), filepath.Join(t.TempDir(), "credentials.json")
	writeFile(t, credentials, adminFile(secret))
	flags := []string{"--etcd=" + etcdtest.New(t).URL, "--tls_cert=" + files.Cert, "--tls_key=" + files.Key, "--credentials=" + credentials}
	leader := startProcess(t, flags...)
	leader.client = leader.trusting(readText(t, files.Cert))
	leader.awaitStatus("GET /ready", http.StatusOK)
	standby := startProcess(t, flags...).trusting(readText(t, files.Cert))

	equal(t, "status without a secret", statusOf(standby.try("GET /v1/agents", "")), http.StatusUnauthorized)
	standby.asAdmin(secret).do("POST /v1/agents", `{"id": "a1", "resources": "cpus:1"}`)
	leader.asAdmin(secret).do("GET /v1/agents/a1", "")
}

func TestAReloadCannotOpenTheServer(t *testing.T) {
	t.Parallel()
	const secret = "a-rather-long-secret"
	credentials, settings := filepath.Join(t.TempDir(), "credentials.json"), filepath.Join(t.TempDir(), "allot.yaml")
	writeFile(t, credentials, adminFile(secret))
	writeFile(t, settings, "credentials: "+credentials)
	server := startProcess(t, "--config="+settings)
	writeFile(t, settings, "")
	server.signal(syscall.SIGHUP)
	mentions(t, server.log.await(t, "reload failed"), "credentials", "restart")
	equal(t, "status without a secret", statusOf(server.try("GET /v1/backup", "")), http.StatusUnauthorized)

	// Nor can an admin cover their tracks.
	server.asAdmin(secret).do("PATCH /v1/config", `{"log_level": "error"}`)
	server.asAdmin(secret).do("GET /v1/quotas", "")
	server.asAdmin(secret).do("POST /v1/weights", `{"role": "a", "weight": 2}`)
	mentions(t, server.log.await(t, "/v1/config"), `"principal":"ops"`)
	mentions(t, server.log.await(t, "/v1/weights"), `"principal":"ops"`, `"level":"info"`)
	equal(t, "the read is logged", strings.Contains(server.log.String(), "/v1/quotas"), false)
}

func TestCredentialsAreReloadedAndStaySecret(t *testing.T) {
	t.Parallel()
	const first, second, mistyped = "the-first-long-secret", "the-second-long-secret", "the-mistyped-long-secret"
	file := filepath.Join(t.TempDir(), "credentials.json")
	writeFile(t, file, adminFile(first))
	server := startProcess(t, "--credentials="+file, "--log_level=debug")
	status := func(secret string) int { return statusOf(server.asAdmin(secret).try("GET /v1/agents", "")) }
	server.do("GET /ready", "")
	equal(t, "status without a secret", statusOf(server.try("GET /v1/agents", "")), http.StatusUnauthorized)
	equal(t, "status with a wrong secret", status(mistyped), http.StatusUnauthorized)
	server.asAdmin(first).do("POST /v1/frameworks", `{"id": "f", "name": "f"}`)

	writeFile(t, file, strings.Replace(adminFile(second), `"secret":`, `"secret"`, 1))
	server.signal(syscall.SIGHUP)
	server.log.await(t, "reload failed")
	equal(t, "status after a bad file", status(first), http.StatusOK)

	writeFile(t, file, adminFile(second))
	server.asAdmin(first).do("POST /v1/config/reload", "")
	equal(t, "status with the old secret", status(first), http.StatusUnauthorized)
	equal(t, "status with the new secret", status(second), http.StatusOK)

	outputs := map[string]string{}
	for _, path := range []string{"/v1/config", "/flags", "/state", "/v1/backup"} {
		outputs[path] = string(server.asAdmin(second).do("GET "+path, ""))
	}
	server.stop()
	outputs["/v1/backup"], outputs["the log"] = unzipText(t, outputs["/v1/backup"]), server.log.String()
	mentions(t, outputs["the log"], `"principal":"ops"`)
	mentions(t, outputs["/v1/backup"], `"ops"`)
	for name, output := range outputs {
		for _, secret := range []string{first, second, mistyped} {
			if strings.Contains(output, secret) || strings.Contains(output, base64.StdEncoding.EncodeToString([]byte("ops:"+secret))) {
				t.Errorf("%s has %s", name, secret)
			}
		}
	}
}
