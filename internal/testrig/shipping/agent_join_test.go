package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/allot/allot/internal/testrig/testport"
)

// securedLab is a server with what allot init writes.
type securedLab struct {
	t           *testing.T
	folder, url string
	server      *process
}

func newSecuredLab(t *testing.T, flags ...string) *securedLab {
	t.Parallel()
	port := testport.Reserve(t)
	l := &securedLab{t: t, folder: t.TempDir(), url: "https://localhost:" + port}
	l.allot("init", l.folder, "--ip=127.0.0.1", "--port="+port).exits(0)
	l.server = l.serve(flags...)
	return l
}

func (l *securedLab) serve(flags ...string) *process {
	server := l.allot(append([]string{"server"}, flags...)...)
	server.await(`"listening"`)
	return server
}

func (l *securedLab) allot(args ...string) *process {
	env := []string{"HOME=" + l.folder}
	if args[0] != "init" {
		env = append(env, "ALLOT_CONFIG="+filepath.Join(l.folder, "allot.yaml"))
	}
	return start(l.t, env, installed(l.t), args...)
}

// add returns the new secret, and the fingerprint that is printed with it.
func (l *securedLab) add(args ...string) (secret, fingerprint string) {
	added := l.allot(append([]string{"users", "add"}, args...)...).exits(0)
	return added.await(`(?m)^[A-Z2-7]{26}\n`), added.await(`--fingerprint (\w+)`)
}

func TestAgentJoinsOnce(t *testing.T) {
	l, work := newSecuredLab(t), filepath.Join(t.TempDir(), "work")
	secret, fingerprint := l.add("--agent", "box-2")
	l.allot("agent", l.url, "--work-dir", work).send(secret).exits(1, "is not trusted")
	l.allot("agent", l.url, "--work-dir", work, "--fingerprint", fingerprint).send("wrong\n").exits(1, "does not know that secret")
	l.allot("agent", "--work-dir", work, "--no-start").exits(2, "go with the URL")

	first := l.allot("agent", l.url, "--work-dir", work, "--fingerprint", fingerprint).send(secret)
	first.await("box-2 is registered .* takes commands")
	first.signal(syscall.SIGTERM).exits(0)
	equal(t, "the login's mode", must(os.Stat(filepath.Join(work, "login.json"))).Mode(), 0o600)
	equal(t, "the secret is shown", strings.Contains(first.output(), strings.TrimSpace(secret)), false)
	l.allot("agent", "--work-dir", work).await("box-2 is registered .* takes commands")
}

func TestAgentTakesCommandsOnlyWithItsOwnPrincipal(t *testing.T) {
	l, work := newSecuredLab(t), t.TempDir()
	secret, _ := l.add("--agent", "box")
	credentials := filepath.Join(l.folder, "credentials.json")
	unbound := regexp.MustCompile(`,\s*"agent": "box"`).ReplaceAllString(read(credentials), "")
	check(t, os.WriteFile(credentials, []byte(unbound), 0o600))
	// This has the server read the file.
	l.add("someone", "--role", "ml")

	l.allot("agent", l.url, "--work-dir", work, "--ca", filepath.Join(l.folder, "cert.pem"), "--no-start").send(secret).exits(0, "joined")
	agent := l.allot("agent", "--work-dir", work, "--host=box", "--insecure")
	agent.await(`(?s)takes no commands.*allot users update --agent box.*GPUs\n`)
	agent.signal(syscall.SIGTERM).exits(0)

	l.allot("users", "update", "--agent", "box").exits(0, "bound to the agent box")
	agent = l.allot("agent", "--work-dir", work)
	agent.await("box is registered .* takes commands")
	agent.signal(syscall.SIGTERM).exits(0)
	l.allot("users", "remove", "--agent", "box").exits(0)
	l.allot("agent", "--work-dir", work).exits(1, "needs a secret that it knows")
}

func TestAgentRefusesAWorkFolderThatIsNotItsAlone(t *testing.T) {
	h := newHost(t)
	folders := []string{openFolder(t)}
	if os.Getuid() == 0 {
		folders = append(folders, t.TempDir())
		check(t, os.Chown(folders[1], 61001, 61001))
	}
	for _, folder := range folders {
		h.startAgent(folder).exits(1, "another account owns "+folder+", or can write to it")
		h.startAgent(folder, h.url, "--no-start").exits(1, "another account owns "+folder+", or can write to it")
		equal(t, "the files in it", len(must(os.ReadDir(folder))), 0)
	}
}

func TestAgentWithoutRootHasAFolderForEachMachine(t *testing.T) {
	h, home := newHost(t), openFolder(t)
	line := []string{installed(t), "agent", h.url, "--no-start"}
	if os.Getuid() == 0 {
		need(t, "setpriv", "the package util-linux")
		line = append([]string{"setpriv", "--reuid=61001", "--regid=61001", "--clear-groups"}, line...)
	}
	start(t, []string{"HOME=" + home}, line[0], line[1:]...).exits(0, home+"/.local/state/allot-agent-"+must(os.Hostname())+"/login.json")
}
