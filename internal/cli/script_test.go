package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/user"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/allot/allot/internal/testrig/testport"
)

// stuck only keeps a broken test from hanging. Nothing is measured against it.
const stuck = 2 * time.Minute

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"allot": func() { os.Exit(Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
		"ready": func() {
			if awaitServer(os.Args[1]) != nil {
				os.Exit(1)
			}
		},
	})
}

// isolated returns the variables that keep a server on loopback, and a login in a scratch folder.
func isolated(home, port string) []string {
	// The race detector would pause for a second at each exit.
	return []string{"HOME=" + home, "USER=me", "TZ=UTC", "ALLOT_IP=127.0.0.1", "ALLOT_PORT=" + port, "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
}

func eventually(try func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), stuck)
	defer cancel()
	for poll := time.Tick(20 * time.Millisecond); ; <-poll {
		if err := try(); err == nil || ctx.Err() != nil {
			return err
		}
	}
}

// awaitServer returns once a port is listened on. The server has loaded its state by then.
func awaitServer(port string) error {
	return eventually(func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// TestScripts runs testdata/*.txtar. Beside testscript's own commands they have:
//
//	exits STATUS ARG...       runs allot, which must exit with that status
//	until PATTERN ARG...      repeats allot until its output matches
//	post PATH BODY            calls a server without credentials
//	patch PATH BODY           likewise
//	capture NAME PATTERN      sets a variable to the pattern's group in the last output
//	awaits PATTERN FILE       waits until a file matches
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			port := testport.Reserve(t)
			env.Vars = append(env.Vars, isolated(env.WorkDir, port)...)
			env.Setenv("ALLOT_URL", "http://127.0.0.1:"+port)
			self, err := user.Current()
			if err != nil {
				return err
			}
			env.Setenv("ACCOUNT", self.Username)
			host, err := os.Hostname()
			env.Setenv("HOST", host)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "until": until, "post": sending(http.MethodPost), "patch": sending(http.MethodPatch),
			"capture": capture, "awaits": awaits,
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("allot", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, and not %s", got, args[0])
	}
}

func until(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(eventually(func() error {
		ts.Check(ts.Exec("allot", args[1:]...))
		if !regexp.MustCompile("(?m)" + args[0]).MatchString(ts.ReadFile("stdout")) {
			return os.ErrNotExist
		}
		return nil
	}))
}

func awaits(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(eventually(func() error {
		text, err := os.ReadFile(ts.MkAbs(args[1]))
		if err == nil && !regexp.MustCompile("(?m)"+args[0]).Match(text) {
			return fmt.Errorf("no match for %s in:\n%s", args[0], text)
		}
		return err
	}))
}

func sending(method string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		request, err := http.NewRequest(method, ts.Getenv("ALLOT_URL")+args[0], strings.NewReader(args[1]))
		ts.Check(err)
		request.Header.Set("Content-Type", "application/json")
		reply, err := http.DefaultClient.Do(request)
		ts.Check(err)
		ts.Check(reply.Body.Close())
		if reply.StatusCode/100 != 2 {
			ts.Fatalf("%s", reply.Status)
		}
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
