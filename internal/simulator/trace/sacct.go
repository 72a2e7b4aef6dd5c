package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
)

// This file reads the accounting records that Slurm's sacct -P prints.

const sacctCommand = "sacct -P --format=JobID,User,Account,Submit,Start,Elapsed,Timelimit,State,NNodes,NCPUS,ReqMem,AllocTRES"

// sacctNames are the headers by which sacct's output is known.
var sacctNames = []string{"JobID", "JobIDRaw", "Submit", "Elapsed", "ElapsedRaw", "NCPUS", "AllocCPUS", "AllocTRES", "ReqTRES"}

// sacct has the columns of one file. The user of sacct chooses them, so any may be absent.
type sacct struct {
	*builder
	id, role, account, user column
	submit, start, end      column
	elapsed, limit, state   column
	size                    sacctSize
	// ids has the jobs that were listed, and runs the position in Batches of each run.
	ids  map[string]bool
	runs map[sacctRun]int
}

// sacctRun tells apart the records of a job that was requeued, or whose id was used again.
type sacctRun struct{ id, submit, start string }

func (b *builder) readSacct(t *table) error {
	t.addQuotes("JobName", "Constraints", "Comment", "AdminComment", "SystemComment", "SubmitLine", "Extra")
	s := &sacct{
		builder: b, id: t.optional("JobID", "JobIDRaw"),
		role: t.optional("role"), account: t.optional("Account"), user: t.optional("User", "UID"),
		submit: t.optional("Submit", "Eligible", "Start"), start: t.optional("Start"), end: t.optional("End"),
		elapsed: t.numbers(t.optional("ElapsedRaw", "Elapsed")), limit: t.numbers(t.optional("TimelimitRaw", "Timelimit")),
		state: t.optional("State"), size: t.sacctSize(), ids: map[string]bool{}, runs: map[sacctRun]int{},
	}
	b.UsersApart = s.role != absent && s.user != absent && s.role != s.user
	t.pass("JobName", "Partition", "QOS", "ExitCode", "NodeList")
	if lacking := s.lacking(t.options.SizesOnly); len(lacking) > 0 {
		t.fail(fmt.Errorf("this looks like the output of sacct, but it lacks %s. Export it with %s, or if it is a plain CSV, name its columns with --column NAME=HEADER",
			strings.Join(lacking, "; "), sacctCommand))
	}
	if s.submit != absent && s.submit == s.start {
		t.note("has no Submit, so each job is submitted when it really started, which hides the waits that it had")
	}
	if s.size.allocated == absent && s.size.requested == absent && s.size.nodes == absent {
		t.note("has neither NNodes nor AllocTRES, so each job is taken to be on one node")
	}
	return t.read(s.readRow)
}

// sacctLook matches the first line of sacct -P -n, and the rule that sacct draws without -P.
var sacctLook = regexp.MustCompile(`^[^|\n]*(\|[^|\n]*){3}|\n-{4,}( -{4,}){2}`)

// lacking lists what the columns do not say.
func (s *sacct) lacking(sizesOnly bool) (lacking []string) {
	need := func(has bool, what string) {
		if !has {
			lacking = append(lacking, what)
		}
	}
	need(s.id != absent, "JobID")
	need(s.size.isGiven(), "AllocTRES or NCPUS")
	if !sizesOnly {
		need(s.role != absent || s.account != absent || s.user != absent, "User or Account")
		need(s.submit != absent, "Submit")
		need(s.elapsed != absent || s.start != absent && s.end != absent, "Elapsed, or Start and End")
	}
	return lacking
}

func (s *sacct) readRow(r *row) error {
	batch := Batch{ID: r.filled(s.id), Line: r.line}
	// A step has no user. That gives it away where a spreadsheet has turned its id from 101.0 into 101.
	if strings.Contains(batch.ID, ".") || s.ids[batch.ID] && s.user != absent && r.text(s.user) == "" {
		return nil
	}
	s.ids[batch.ID] = true
	if why := s.readTimes(r, &batch); why != "" {
		s.noteLine(r.line, "a job that "+why+" is left out")
		return nil
	}
	run := sacctRun{batch.ID, r.text(s.submit), r.text(s.start)}
	if i, listed := s.runs[run]; listed {
		s.noteLine(r.line, "a job that is listed again counts once")
		// Where exports overlap, the earlier one may have caught the job while it ran.
		if first := &s.Batches[i]; batch.Duration > first.Duration {
			first.Duration, first.TimeLimit = batch.Duration, batch.TimeLimit
		}
		return nil
	}
	s.runs[run] = len(s.Batches)
	batch.Role = s.roleOf(r)
	if err := s.readSize(r, &batch); err != nil {
		return err
	}
	name := batch.Role
	if s.UsersApart {
		name = ownJob(r.text(s.user), batch.Role)
	}
	batch.Job = s.job(name, r.user(s.user))
	return s.add(batch)
}

func (s *sacct) roleOf(r *row) string {
	if s.role != absent {
		return r.filled(s.role)
	}
	parts := slices.DeleteFunc([]string{r.text(s.account), r.text(s.user)}, func(part string) bool { return part == "" })
	return cmp.Or(strings.Join(parts, "/"), resources.Unreserved)
}

// readTimes fills in a job's times, or says why it has none.
func (s *sacct) readTimes(r *row, batch *Batch) (whyNot string) {
	const neverRan = "never ran"
	state := strings.ToUpper(r.text(s.state))
	// An id such as 7_[3-9] stands for the tasks of an array that have not started.
	if strings.Contains(batch.ID, "[") || state == "PENDING" || s.start != absent && !isKnown(r.text(s.start)) {
		return neverRan
	}
	running := state == "RUNNING" || s.end != absent && !isKnown(r.text(s.end))
	switch {
	case s.elapsed != absent:
		batch.Duration = r.span(s.elapsed, time.Second)
	case s.start == absent || s.end == absent:
		// Only sizes are wanted, so only they can show whether it ran.
		if s.size.allocated != absent && r.text(s.size.allocated) == "" {
			return neverRan
		}
		return ""
	case running:
		return "has neither an End nor an Elapsed"
	default:
		batch.Duration = s.moment(r, s.end) - s.moment(r, s.start)
	}
	// Slurm gives a job that is cancelled in the queue a start, at the time of its end.
	started := r.text(s.size.allocated) != "" || cmp.Or(state, r.text(s.start)) != "" && !strings.HasPrefix(state, "CANCELLED")
	switch {
	case batch.Duration == 0 && !started:
		return neverRan
	case batch.Duration < 0:
		s.noteLine(r.line, "a job that ends before it starts, as when the clocks go back, runs for 1 s")
	case running:
		s.noteLine(r.line, "a job that had not ended runs for as long as it had so far")
	}
	batch.Submit, batch.Duration = s.moment(r, s.submit), max(batch.Duration, time.Second)
	batch.setRecordedLimit(r.limit(s.limit, time.Minute))
	return ""
}

func isKnown(moment string) bool {
	return moment != "" && !strings.EqualFold(moment, "Unknown") && !strings.EqualFold(moment, "None")
}
