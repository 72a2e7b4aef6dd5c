package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
	"github.com/allot/allot/internal/login"
)

// words says what went wrong in terms of the command's flags. What was wrapped around the cause stays.
func (a *app) words(cmd *cobra.Command, err error) string {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return strings.Replace(err.Error(), refusal.Error(), a.refusalWords(cmd, refusal), 1)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return strings.Replace(err.Error(), failed.Error(), a.unreachedWords(failed.Err), 1)
	}
	return err.Error()
}

func (a *app) unreachedWords(err error) string {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("the certificate of %s is not trusted (%s); give it to allot login with --fingerprint or --ca, or name it in CURL_CA_BUNDLE",
			a.url, strings.TrimPrefix(untrusted.Err.Error(), "x509: "))
	}
	if errors.Is(err, login.ErrOtherCertificate) {
		return "the certificate of " + a.url + " has another fingerprint, so no secret was sent"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return a.url + " does not use TLS, so its address starts with http://"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Sprintf("no answer from %s (%v); start it with allot server, or choose another with allot login or ALLOT_URL", a.url, err)
}

func (a *app) refusalWords(cmd *cobra.Command, refusal *client.Error) string {
	switch {
	case refusal.Code == api.CodeUnauthenticated:
		return fmt.Sprintf("%s needs a secret that it knows; give yours to allot login, or put it in ALLOT_TOKEN", a.url)
	case refusal.Code == "" && strings.Contains(refusal.Detail, "to an HTTPS server"):
		return a.url + " uses TLS, so its address starts with https://"
	case refusal.Code == "":
		return fmt.Sprintf("what answers at %s is not Allot, or cannot reach it (%s)", a.url, cmp.Or(refusal.Title, "no cause given"))
	case isOlderServer(refusal):
		return "the server is older than this command; upgrade it"
	case refusal.Code != api.CodeInvalid || len(refusal.Errors) == 0:
		return plainly(refusal.Detail)
	}
	faults := make([]string, len(refusal.Errors))
	for i, fault := range refusal.Errors {
		faults[i] = plainly(fault.Message)
		if subject := cmp.Or(flagFor(cmd, fault.Field), plainly(fault.Field)); subject != "" {
			faults[i] = subject + ": " + faults[i]
		}
	}
	return strings.Join(faults, "; ")
}

// isOlderServer reports whether the server lacks a call or a parameter that the command uses.
func isOlderServer(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok {
		return false
	}
	// A path with /v1 twice comes of a wrong address.
	path, unknown := strings.CutPrefix(refusal.Detail, `there is no route "/v1/`)
	return unknown && !strings.HasPrefix(path, "v1/") || slices.ContainsFunc(refusal.Errors, func(fault api.FieldError) bool {
		return strings.HasPrefix(fault.Message, "is not a parameter here")
	})
}

// flagFor returns the flag that fills a field of a request, or "" if an argument does.
func flagFor(cmd *cobra.Command, field string) string {
	// A what-if holds its changes in lists.
	if list, rest, ok := strings.Cut(field, "[0]."); ok && list != "constraints" {
		field = rest
	}
	top, below, _ := strings.Cut(field, ".")
	top, _, _ = strings.Cut(top, "[")
	if top == "resources" {
		top = below
	}
	name := cmp.Or(map[string]string{
		"time_limit_seconds": "time", "lease_seconds": "lease", "labels": "label", "constraints": "constraint", "roles": "role",
		"guarantees": "guarantee", "limits": "limit", "default_time_limit_seconds": "default-time", "max_time_limit_seconds": "max-time",
		"limits_per_user": "user-limit", "max_waiting_tasks_per_user": "max-waiting", "disabled_gpus": "gpu",
		"start": "at", "duration_seconds": "for", "grace_seconds": "grace", "group_by": "by",
	}[top], top)
	if cmd == nil || cmd.Flags().Lookup(name) == nil {
		return ""
	}
	return "--" + name
}

type rewording struct {
	from *regexp.Regexp
	to   string
}

// rewordings are compiled on first use, since most runs need none.
var rewordings = sync.OnceValue(func() []rewording {
	return []rewording{
		// Seconds with their length in brackets become the length alone, which flags take.
		{regexp.MustCompile(`[\d.]+ (?:seconds )?\((\d+h)0m0s\)`), "$1"},
		{regexp.MustCompile(`[\d.]+ (?:seconds )?\(((?:\d+h)?\d+m)0s\)`), "$1"},
		{regexp.MustCompile(`[\d.]+ (?:seconds )?\(((?:\d+h)?(?:\d+m)?[\d.]+s)\)`), "$1"},
		{regexp.MustCompile(`the principal ".*" leads this task's role but .*"if_state"`), "as the lead of its role you may change only its --priority; ask its owner or an admin"},
		{regexp.MustCompile(`this call needs agent access, and the principal .* access`), "only an admin or the machine itself may do this"},
		{regexp.MustCompile(`this call needs (\w+) access, and the principal .* access`), "this needs $1 access, which you do not have; ask an admin"},
		{regexp.MustCompile(`is outside the subtrees of the principal .*, which are \[(.*)\]; set "roles" within them`), "is not yours; give a --role within $1"},
		{regexp.MustCompile(`it is TASK_(?:STAGING|STARTING|RUNNING) on the agent`), "it is running on"},
		{regexp.MustCompile(`it is TASK_KILLING on the agent`), "it is stopping on"},
	}
})

// plainly replaces the server's advice for programs, in a refusal or an explanation, by that for people.
func plainly(detail string) string {
	for _, r := range rewordings() {
		detail = r.from.ReplaceAllString(detail, r.to)
	}
	detail = regexp.MustCompile(`\bTASK_[A-Z]+\b`).ReplaceAllStringFunc(detail, func(state string) string {
		return stateWord(&api.Task{State: api.TaskState(state)})
	})
	return strings.NewReplacer(
		"?force=true", "--force",
		`set "roles" within them`, "give --role within them",
		"An undrain puts an agent back.", "allot undrain puts a machine back.",
		"With a time limit of", "With a --time of",
		"; change it with PATCH, or delete it first", "",
		`; to submit them instead, PATCH it with {"mode": "tasks"}`, "",
		"/v1/roles has", "allot role has",
		"the rule default_time_limit_seconds", "the --default-time",
		"the rule max_time_limit_seconds", "the --max-time",
		"the rule limits_per_user", "the --user-limit",
		"the rule max_waiting_tasks_per_user", "the --max-waiting",
		"default_time_limit_seconds", "--default-time",
		"max_time_limit_seconds", "--max-time",
		"limits_per_user", "--user-limit",
		"max_waiting_tasks_per_user", "--max-waiting",
		"time_limit_seconds", "--time",
	).Replace(detail)
}

func isUnreached(err error) bool {
	_, ok := errors.AsType[*url.Error](err)
	return ok
}

// usageWords rewords cobra's complaints.
func usageWords(err error) string {
	if _, rest, ok := strings.Cut(err.Error(), "none of the others can be; ["); ok {
		names, _, _ := strings.Cut(rest, "]")
		return "--" + strings.ReplaceAll(names, " ", " and --") + " do not go together"
	}
	// Cobra puts its suggestions on lines of their own.
	return strings.Join(strings.Fields(err.Error()), " ")
}
