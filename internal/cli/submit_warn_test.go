package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

func TestOnlyALastingWaitIsWarnedOf(t *testing.T) {
	for reasons, warns := range map[string]bool{
		`{"code": "too_large"}`:                            true,
		`{"code": "constraint"}`:                           true,
		`{"code": "constraint"}, {"code": "cluster_full"}`: false,
		`{"code": "dependency"}`:                           false,
		``:                                                 false,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"reasons": [`+reasons+`]}`)
		}))
		c, err := client.New(client.Config{URL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		var stderr strings.Builder
		s := &submitter{app: &app{stderr: &stderr}}
		s.warnIfStuck(t.Context(), c, target{"me", "fit", []api.Task{{FrameworkID: "me", ID: "fit"}}})
		if strings.Contains(stderr.String(), "fit cannot start") != warns {
			t.Errorf("for [%s] it said %q", reasons, &stderr)
		}
		c.Close()
		server.Close()
	}
}
