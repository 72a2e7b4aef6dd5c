package cli

import (
	"strings"
	"testing"
)

func TestEnvironmentThatIsSent(t *testing.T) {
	t.Setenv("ALLOT_TOKEN", "hush")
	t.Setenv("ALLOT_URL", "https://me:hush@127.0.0.1:5050/allot")
	t.Setenv("LATIN", "caf\xe9")
	t.Setenv("KEPT", "a=b")
	t.Setenv("REPLACED", "old")
	var stderr strings.Builder
	s := &submitter{app: &app{stderr: &stderr}, submitFlags: submitFlags{env: []string{"REPLACED=new", "EMPTY="}}}
	command, err := s.command([]string{"true"})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"ALLOT_URL": "https://127.0.0.1:5050/allot", "KEPT": "a=b", "REPLACED": "new", "EMPTY": ""} {
		if got, ok := command.Env[name]; !ok || got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	for _, name := range []string{"ALLOT_TOKEN", "LATIN"} {
		if _, ok := command.Env[name]; ok {
			t.Errorf("%s was sent", name)
		}
	}
	if !strings.Contains(stderr.String(), `"LATIN" is not valid UTF-8`) {
		t.Errorf("the warning is %q", &stderr)
	}
}

func TestArgumentThatIsNotText(t *testing.T) {
	var stdout, stderr strings.Builder
	// Were it not refused, the address would stop it before any call.
	t.Setenv("ALLOT_URL", "none")
	status := Main([]string{"submit", "--", "cat", "caf\xe9"}, nil, &stdout, &stderr)
	if status != statusRunFailed || stdout.Len() > 0 || !strings.Contains(stderr.String(), `"caf\xe9" is not valid UTF-8`) {
		t.Errorf("got %d, %q and %q", status, &stdout, &stderr)
	}
}
