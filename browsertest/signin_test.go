package browsertest

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
)

func secretOf(principal string) string { return "the-long-secret-of-" + principal }

// guarded is a filled server with TLS and credentials.
type guarded struct {
	*server
	// address has no credentials in it.
	address, file string
}

func serveGuarded(t *testing.T) guarded {
	// This lends its certificate for the loopback address, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	folder := t.TempDir()
	write := func(name, kind string, der []byte) string {
		check(t, os.WriteFile(filepath.Join(folder, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return filepath.Join(folder, name)
	}
	g := guarded{file: filepath.Join(folder, "credentials.json")}
	g.admit(t, secretOf("reader"))
	g.server = serve(t, "--credentials="+g.file, "--tls_cert="+write("cert.pem", "CERTIFICATE", lender.Certificate().Raw), "--tls_key="+write("key.pem", "PRIVATE KEY", key))
	g.address, g.client = g.url, lender.Client()
	g.url = g.as("admin")
	g.fill()
	return g
}

func (g guarded) admit(t *testing.T, readerSecret string) {
	check(t, os.WriteFile(g.file, []byte(`{"credentials": [{"principal": "admin", "secret": "`+secretOf("admin")+`", "access": "admin"},
		{"principal": "lead", "secret": "`+secretOf("lead")+`", "manages": ["eng"]}, {"principal": "reader", "secret": "`+readerSecret+`"}]}`), 0o600))
}

func (g guarded) as(principal string) string {
	return strings.Replace(g.address, "https://", "https://"+principal+":"+secretOf(principal)+"@", 1)
}

func TestSigningInOverTLS(t *testing.T) {
	t.Parallel()
	g := serveGuarded(t)
	b := open(t, "about:blank", "status of 401")
	var willing atomic.Bool
	b.answerPasswordPrompts(func() (user, password string) {
		if willing.Swap(false) {
			return "reader", secretOf("reader")
		}
		return "", ""
	})
	b.do(chromedp.Navigate(g.address))
	b.sees("You are not signed in to Allot")

	willing.Store(true)
	b.click("a")
	b.do(chromedp.WaitVisible(chromedp.CSS(".gauges")))
	b.sees("Live", "3.5 of 8")
	b.visit("what-if")
	b.sees("You can preview, but not apply. You are signed in as reader.")
	b.enter(gpuLimit, "5\r")
	b.sees("eng +2 3 → 5")
	b.cannotApply()

	g.admit(t, "a-secret-that-has-changed")
	g.call(http.MethodPost, "/v1/config/reload", "")
	b.sees("The server needs credentials.", "Sign in")
}

func TestALeadLearnsWhichRolesAreTheirs(t *testing.T) {
	t.Parallel()
	g := serveGuarded(t)
	b := open(t, g.as("lead")+"/#/what-if?role=eng")
	b.sees("As a lead, you can change only the roles below eng.")
	b.choose("role", "eng/ml")
	b.lacks("but not apply")
	b.enter("[name=weight]", "2\r")
	b.apply()
	b.sees("Applied.")
	g.roleHas("eng/ml", `"weight":2`)
}
