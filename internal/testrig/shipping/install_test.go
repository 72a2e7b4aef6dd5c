package shipping

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/allot/allot/internal/version"
)

// checkBinaries starts the server of a folder far from any checkout, and has it serve its dashboard and make an offer.
func checkBinaries(t *testing.T, bin string, flags ...string) *server {
	t.Helper()
	for _, name := range []string{"allot", "allot-simulate"} {
		equal(t, "--version", run(t, t.TempDir(), filepath.Join(bin, name), "--version"), name+" "+version.Number+"\n")
	}
	s := startServer(t, []string{}, filepath.Join(bin, "allot"), flags...)
	checkDashboard(t, s)
	s.call(http.MethodPost, "/v1/agents", `{"resources": "cpus:4"}`)
	s.call(http.MethodPost, "/v1/frameworks", `{"id": "f", "name": "f"}`)
	if offers := s.call(http.MethodGet, "/v1/frameworks/f/offers?wait=1m", ""); !strings.Contains(offers, `"resources":{"cpus":4}`) {
		t.Errorf("the offers are %s", offers)
	}
	return s
}

func checkDashboard(t *testing.T, s *server) {
	t.Helper()
	page := s.call(http.MethodGet, "/", "")
	assets := regexp.MustCompile(`(?:src|href)="(assets/[^"]*)"`).FindAllStringSubmatch(page, -1)
	if !strings.Contains(page, "<title>Allot") || len(assets) == 0 {
		t.Errorf("the dashboard is:\n%s", page)
	}
	for _, asset := range assets {
		s.call(http.MethodGet, "/"+asset[1], "")
	}
}

// copyTree copies what git would commit, so that changes are tested before they are committed.
func copyTree(t *testing.T) string {
	t.Helper()
	need(t, "git", "the package git")
	tree, index := t.TempDir(), t.TempDir()
	run(t, tree, "git", "init", "-q", index)
	git := []string{"--git-dir", filepath.Join(index, ".git"), "--work-tree", repository}
	run(t, repository, "git", append(git, "add", "-A")...)
	run(t, repository, "git", append(git, "checkout-index", "-a", "--prefix", tree+"/")...)
	return tree
}

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	// Builds that overlap on a cold cache would each compile everything.
	installed(t)
	origin, home := copyTree(t), t.TempDir()
	run(t, origin, "git", "init", "-q")
	run(t, origin, "git", "add", "-A")
	run(t, origin, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false", "commit", "-qm", "Test")
	run(t, home, "git", "clone", "-q", "file://"+origin, "a clone")
	run(t, home, "a clone/scripts/install.sh", "a prefix")
	check(t, os.RemoveAll(filepath.Join(home, "a clone")))
	checkBinaries(t, filepath.Join(home, "a prefix", "bin"))
}

func TestPackages(t *testing.T) {
	t.Parallel()
	installed(t)
	dist, name := t.TempDir(), "allot-"+version.Number+"-linux-"+runtime.GOARCH
	run(t, dist, script("package.sh"), ".")

	t.Run("tar", func(t *testing.T) {
		run(t, dist, "tar", "-xzf", name+".tar.gz")
		checkManual(t, filepath.Join(dist, name))
		s := checkBinaries(t, filepath.Join(dist, name, "bin"))
		checkHostScripts(t, s, filepath.Join(dist, name, "scripts/register-host.sh"), filepath.Join(dist, name, "scripts/with-resources.sh"))
	})
	t.Run("deb", func(t *testing.T) {
		need(t, "dpkg-deb", "the package dpkg")
		root := filepath.Join(dist, "root")
		run(t, dist, "dpkg-deb", "--raw-extract", "allot_"+version.Number+"_"+runtime.GOARCH+".deb", root)
		checkManual(t, filepath.Join(root, "usr/share/doc/allot"))
		equal(t, "conffiles", strings.TrimSpace(read(root, "DEBIAN/conffiles")), "/etc/allot/allot.yaml")
		unit := regexp.MustCompile(`(?m)^ExecStart=(\S+)/allot --config=(\S+)$`).FindStringSubmatch(read(root, "usr/lib/systemd/system/allot.service"))
		if unit == nil {
			t.Fatal("the unit does not start allot with a file of settings")
		}
		if !strings.Contains(read(root, "usr/lib/systemd/system/allot-agent.service"), "\nExecStart="+unit[1]+"/allot agent ") {
			t.Error("the agent's unit does not start the packaged binary")
		}
		s := checkBinaries(t, root+unit[1], "--config="+root+unit[2])
		checkHostScripts(t, s, root+"/usr/bin/allot-register-host", root+"/usr/bin/allot-with-resources")
	})
}

var relativeLink = regexp.MustCompile(`\]\(([^):#\s]+)[)#]`)

// checkManual checks that a package has every file that its manual links to.
func checkManual(t *testing.T, dir string) {
	t.Helper()
	for _, page := range append(must(filepath.Glob(filepath.Join(dir, "docs/*.md"))), filepath.Join(dir, "README.md")) {
		for _, link := range relativeLink.FindAllStringSubmatch(read(page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s, which is not shipped", filepath.Base(page), link[1])
			}
		}
	}
}

func checkHostScripts(t *testing.T, s *server, register, with string) {
	t.Helper()
	s.call(http.MethodDelete, "/v1/frameworks/f", "")
	env := []string{"PATH=" + os.Getenv("PATH"), "ALLOT_URL=" + s.url}
	start(t, env, register, "--gpus=0").exits(0)
	start(t, env, with, "--", "echo", "it ran").exits(0, "it ran")
}

func TestPackagedSettingsShowTheDefaults(t *testing.T) {
	t.Parallel()
	help := run(t, t.TempDir(), installed(t), "--help")
	shown := regexp.MustCompile(`(?m)^#(\w+): (.*)$`).FindAllStringSubmatch(read(repository, "deploy/package/allot.yaml"), -1)
	if len(shown) == 0 {
		t.Fatal("the file shows no settings")
	}
	for _, setting := range shown {
		if !regexp.MustCompile(`--` + setting[1] + ` .*\(default ` + regexp.QuoteMeta(setting[2]) + `\)`).MatchString(help) {
			t.Errorf("%s is not what --help shows", setting[0])
		}
	}
}
