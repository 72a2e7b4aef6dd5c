package agent

import (
	"strings"
	"testing"

	"github.com/allot/allot/api"
)

func TestWhoTakesCommands(t *testing.T) {
	own, other := api.Caller{Principal: "agent@box", Agent: "box"}, api.Caller{Principal: "agent@far", Agent: "far"}
	for _, test := range []struct {
		me       api.Caller
		address  string
		insecure bool
		why      string
	}{
		{own, "https://head", false, ""},
		{own, "http://127.0.0.1", false, "no TLS"},
		{own, "http://head", true, ""},
		{api.Caller{}, "https://head", false, "no credentials"},
		{api.Caller{}, "http://head", true, ""},
		{other, "https://head", true, "users add --agent box"},
		{api.Caller{Principal: "ops", Access: "admin"}, "https://head", true, "users add --agent box"},
		{api.Caller{Principal: "agent@box"}, "https://head", true, "users update --agent box"},
	} {
		if got := whyNoCommands(test.me, "box", test.address, test.insecure); !strings.Contains(got, test.why) || (got == "") != (test.why == "") {
			t.Errorf("%+v gives %q", test, got)
		}
	}
}
