package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestDeploymentNamesOnlyRealSettings(t *testing.T) {
	t.Parallel()
	help := run(t, t.TempDir(), installed(t), "--help")
	text := read(repository, "docker-compose.yml") + read(repository, "Dockerfile") + read(repository, "deploy/package/allot.yaml")
	for _, match := range regexp.MustCompile(`ALLOT_(\w+)|#   (\w+): `).FindAllStringSubmatch(text, -1) {
		if name := strings.ToLower(match[1] + match[2]); !strings.Contains(help, "--"+name+" ") {
			t.Errorf("%s is not a setting", name)
		}
	}
}

func TestScriptsNeedTheRightSecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials.json")
	check(t, os.WriteFile(file, []byte(`{"credentials": [
		{"principal": "box", "secret": "the-secret-of-the-agent", "access": "agent"},
		{"principal": "ml", "secret": "the-secret-of-the-team", "access": "framework", "roles": ["ml"]}]}`), 0o600))
	h := newHost(t, "--credentials="+file)
	h.register().exits(1, "ALLOT_TOKEN")
	h.token = "the-secret-of-the-agent"
	h.register().exits(0)
	h.register().exits(0)
	h.token = "the-secret-of-the-team"
	h.with("--role ml", "true").exits(0)
	h.with("--role web", "true").exits(125, "cannot register the framework")
}
