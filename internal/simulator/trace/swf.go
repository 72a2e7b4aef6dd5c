package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// This file reads the Standard Workload Format (SWF) of the Parallel Workloads Archive.

// The positions of the fields that are used, and the number of all. A field is -1 where it is unknown.
const (
	swfNumber        = 0
	swfSubmit        = 1
	swfRun           = 3
	swfAllocated     = 4
	swfRequested     = 7
	swfRequestedTime = 8
	swfStatus        = 10
	swfUser          = 11
	swfFields        = 18
)

var (
	oneCPU = resources.Scalars{}.With(resources.CPUs, resources.One)

	// swfStart matches a log whose first line, apart from comments, is a job.
	swfStart = regexp.MustCompile(`^\s*(?:[;#].*\n\s*)*-?[\d.]+(?:[ \t]+-?[\d.]+){11}`)
	// swfHeader matches the comments that describe the log and its machine.
	swfHeader = regexp.MustCompile(`(?im)^[ \t]*;[ \t]*(MaxProcs|MaxNodes|MaxJobs|UnixStartTime)[ \t]*:[ \t]*(\d*)`)
)

func (s *source) isSWF() bool {
	const searched = 1 << 16
	return swfStart.Match(s.text) || swfHeader.Match(s.text[:min(len(s.text), searched)])
}

// swf reads one log.
type swf struct {
	*builder
	// header has the numbers of the header, by their folded names.
	header map[string]int
	// lines has the line of each job number.
	lines map[string]int
	shape *store.Shape
}

func (b *builder) readSWF() error {
	shape, err := b.shape(oneCPU)
	if err != nil {
		return err
	}
	s := &swf{builder: b, header: map[string]int{}, lines: map[string]int{}, shape: shape}
	number := 0
	for line := range bytes.Lines(b.text) {
		number++
		if err := s.readLine(strings.TrimSpace(string(line)), number); err != nil {
			return b.at(number, err)
		}
	}
	if b.Tasks == 0 {
		return nil
	}
	b.spanJobs()
	if first := b.FirstSubmission(); first >= calendarTimes {
		b.startAt(first)
	} else {
		b.Origin = time.Unix(int64(s.header["unixstarttime"]), 0).UTC()
	}
	// A log gives MaxNodes alone where a node is one processor.
	b.Processors = cmp.Or(s.header["maxprocs"], s.header["maxnodes"])
	return nil
}

func (s *swf) readLine(text string, line int) error {
	if text == "" || text[0] == '#' {
		return nil
	}
	if text[0] == ';' {
		return s.readComment(text)
	}
	fields := strings.Fields(text)
	if len(s.lines) == 0 && !strings.ContainsAny(fields[0], "0123456789") {
		s.noteLine(line, "text above the first job is left out")
		return nil
	}
	if len(fields) < swfFields {
		return fmt.Errorf("a job in the Standard Workload Format has %d fields split by spaces, and this has %d", swfFields, len(fields))
	}
	var job [swfFields]float64
	for i := range job {
		n, err := parseNumber(fields[i])
		// Some logs have names in the fields from the user on.
		if err != nil && i < swfUser {
			return fmt.Errorf("field %d: %w", i+1, err)
		}
		job[i] = n
	}
	role := fields[swfUser]
	if job[swfUser] < 0 {
		role = resources.Unreserved
	}
	return s.addJob(Batch{ID: fields[swfNumber], Role: role, Line: line, Shape: s.shape}, &job)
}

func (s *swf) readComment(text string) error {
	parts := swfHeader.FindStringSubmatch(text)
	if parts == nil || parts[2] == "" {
		return nil
	}
	n, err := strconv.ParseUint(parts[2], 10, 32)
	if err != nil {
		return fmt.Errorf("%s: %.40s is too large", parts[1], parts[2])
	}
	s.header[fold(parts[1])] = int(n)
	return nil
}

func (s *swf) addJob(batch Batch, job *[swfFields]float64) error {
	first, seen := s.lines[batch.ID]
	// The statuses 2 to 4 mark the parts of a job that was swapped out. They follow a line for the whole job.
	if seen && job[swfStatus] >= 2 && job[swfStatus] <= 4 {
		s.noteLine(batch.Line, "a part of a job that is listed whole is left out")
		return nil
	}
	if seen {
		return fmt.Errorf("the job %.40s is on line %d too", batch.ID, first)
	}
	s.lines[batch.ID] = batch.Line
	processors := job[swfRequested]
	if processors <= 0 {
		processors = job[swfAllocated]
	}
	if processors <= 0 || job[swfSubmit] < 0 {
		s.noteLine(batch.Line, "a job whose processors or submit time are unknown is left out")
		return nil
	}
	if job[swfRun] < 1 {
		s.noteLine(batch.Line, "a job whose run time is unknown or under a second runs for 1 s")
	}
	var fault error
	seconds := func(field string, n float64) time.Duration {
		span, err := spanOf(n, time.Second)
		fault = cmp.Or(fault, inField(field, err))
		return span
	}
	batch.Submit, batch.Duration = seconds("submit time", job[swfSubmit]), seconds("run time", max(job[swfRun], 1))
	batch.setRecordedLimit(seconds("requested time", max(job[swfRequestedTime], 0)))
	count, err := wholeNumber(processors, 1, MaxTasks)
	if fault != nil || err != nil {
		return cmp.Or(fault, inField("processors", err))
	}
	user := batch.Role
	if user == resources.Unreserved {
		user = ""
	}
	batch.Count, batch.Gang, batch.Job = count, count > 1, s.job(batch.Role, user)
	return s.add(batch)
}

func inField(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
