package cli

import (
	"testing"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

func TestRefusalWords(t *testing.T) {
	const older = "the server is older than this command; upgrade it"
	for _, c := range []struct{ field, text, want string }{
		{"", `there is no route "/v1/whoami"; /openapi.yaml lists them`, older},
		{"task", "is not a parameter here; this call takes none", older},
		{"id", "is too long", "id: is too long"},
		{"", "With a time limit of 512 seconds (8m32s) or less", "With a --time of 8m32s or less"},
		{"", `this call needs agent access, and the principal "a" has framework access`, "only an admin or the machine itself may do this"},
		{
			"", `the principal "a" leads this task's role but does not own its framework, so it must give "priority", and beside it only "if_state"`,
			"as the lead of its role you may change only its --priority; ask its owner or an admin",
		},
	} {
		problem := api.Problem{Code: api.CodeInvalid, Detail: c.text}
		if c.field != "" {
			problem.Errors = []api.FieldError{{Field: c.field, Message: c.text}}
		}
		if got := new(app).refusalWords(nil, &client.Error{Problem: problem}); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
