package shipping

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/client"
)

// The accounts exist only in the stand-ins for getent and id. Carol has none, and Sam's is a system account.
const (
	getentStandIn = `[ ! -e "$0.gate" ] || { echo "$3" >>"$0.asked"; flock -s "$0.gate" true; }
		case $3 in
		alice) echo alice:x:61001:61001::/home/of/alice:/bin/sh ;;
		bob) echo bob:x:61002:61002::/home/of/bob:/bin/sh ;;
		sam) echo sam:x:61:61::/:/bin/sh ;;
		*) exit 2 ;;
		esac`
	idStandIn = `case $3 in alice) echo 61001 61100 ;; bob) echo 61002 ;; sam) echo 61 ;; esac`
)

// cluster is a secured server, three machines of four GPUs, and two people with a shared folder.
type cluster struct {
	*securedLab
	// host has the PATH of the agents.
	host        *host
	shared      string
	adminSecret string
	admin       *client.Client
	web         *http.Client
	boxes       []*box
	alice, bob  *person
}

// box is one machine. The fields before agent may be changed until it starts.
type box struct {
	c                       *cluster
	name, secret, work, url string
	// launcher is the start of the agent's command line, up to the binary.
	launcher []string
	agent    *process
}

// newCluster makes its test a parallel one.
func newCluster(t *testing.T, serverFlags ...string) *cluster {
	c := newIdleCluster(t, serverFlags...)
	c.startAgents()
	return c
}

// newIdleCluster leaves the start of the agents to the test.
func newIdleCluster(t *testing.T, serverFlags ...string) *cluster {
	need(t, "flock", "the package util-linux")
	c := &cluster{securedLab: newSecuredLab(t, serverFlags...), shared: openFolder(t)}
	c.host = &host{&server{process: c.server}, openFolder(t)}
	c.host.install("bash", "flock", "sleep", "true")
	c.host.plugIn("A", "A", "A", "A")
	c.host.standIn("getent", getentStandIn)
	c.host.standIn("id", idStandIn)
	c.web = &http.Client{Transport: &http.Transport{TLSClientConfig: c.trust()}, Timeout: patience}
	t.Cleanup(c.web.CloseIdleConnections)
	c.adminSecret = c.secretFor("boss", "--admin")
	c.admin = c.connect(c.url, c.adminSecret)
	c.alice, c.bob = c.addPerson("alice"), c.addPerson("bob")
	for _, name := range []string{"box-0", "box-1", "box-2"} {
		b := &box{c: c, name: name, secret: c.secretFor("--agent", name), work: filepath.Join(openFolder(t), name), url: c.url, launcher: []string{installed(t)}}
		c.boxes = append(c.boxes, b)
		t.Cleanup(b.endCommands)
	}
	return c
}

// openFolder returns a scratch folder that every account can use.
func openFolder(t *testing.T) string {
	folder := t.TempDir()
	check(t, os.Chmod(filepath.Dir(folder), 0o755))
	check(t, os.Chmod(folder, 0o777))
	return folder
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("only root can run commands as other accounts; run the tests as root")
	}
}

func (c *cluster) secretFor(args ...string) string {
	return strings.TrimSpace(c.allot(append([]string{"users", "add"}, args...)...).exits(0).await(`(?m)^[A-Z2-7]{26}\n`))
}

func (c *cluster) trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(c.folder, "cert.pem")))
	return &tls.Config{RootCAs: roots}
}

func (c *cluster) connect(url, secret string) *client.Client {
	connected := must(client.New(client.Config{URL: url, Token: secret, TLS: c.trust(), RetryFor: patience}))
	c.t.Cleanup(connected.Close)
	return connected
}

func (c *cluster) login(url, secret string) []string {
	return []string{"ALLOT_URL=" + url, "ALLOT_TOKEN=" + secret, "CURL_CA_BUNDLE=" + filepath.Join(c.folder, "cert.pem")}
}

// startAgents starts those that the test has not.
func (c *cluster) startAgents() {
	for _, b := range c.boxes {
		if b.agent == nil {
			b.start()
		}
	}
}

// start returns once the agent is registered. Its heartbeats are so rare that whatever waits for one fails the test.
func (b *box) start(flags ...string) {
	b.c.t.Helper()
	b.launch(flags...).await("4 GPUs, and takes commands")
}

func (b *box) launch(flags ...string) *process {
	args := slices.Concat(b.launcher[1:], []string{"agent", "--host=" + b.name, "--work-dir=" + b.work, "--cpus=8", "--mem=8GB", "--heartbeat-timeout=600"})
	if os.Getuid() != 0 {
		args = append(args, "--run-as="+must(user.Current()).Username)
	}
	b.agent = start(b.c.t, append(b.c.login(b.url, b.secret), "PATH="+b.c.host.bin), b.launcher[0], append(args, flags...)...)
	return b.agent
}

func (b *box) kill() { b.agent.signal(syscall.SIGKILL).status() }

// records returns the files that the agent has of attempts.
func (b *box) records(pattern string) []string {
	return must(filepath.Glob(filepath.Join(b.work, "commands", pattern)))
}

// endCommands has the keepers kill what is left after the agent has gone, and waits for them.
func (b *box) endCommands() {
	for _, path := range b.records("*.stop") {
		stop := must(os.OpenFile(path, os.O_RDWR, 0))
		must(fmt.Fprintln(stop, 0))
		check(b.c.t, stop.Close())
	}
	for _, path := range b.records("*.alive") {
		alive := must(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
		must(io.Copy(io.Discard, alive))
		check(b.c.t, alive.Close())
	}
}
