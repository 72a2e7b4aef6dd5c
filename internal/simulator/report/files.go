// Package report writes the result of a replay: a page for people, the schedule, and the files that YARN's simulator writes.
package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/sheet"
	"github.com/allot/allot/internal/simulator/replay"
)

// Report is a replay and its result, which must have samples.
type Report struct {
	Input  replay.Input
	Result *replay.Result
	Notes  []string
}

// Write writes all the files into a folder that exists.
func (r *Report) Write(dir string) error {
	return cmp.Or(
		writeFile(dir, "summary.json", func(w io.Writer) error { return WriteJSON(w, r.Result) }),
		writeFile(dir, "schedule.csv", r.writeSchedule),
		writeFile(dir, "jobruntime.csv", r.writeJobs),
		writeFile(dir, "realtimetrack.json", r.writeTrack),
		writeFile(dir, "metrics.jsonl", r.writeMetrics),
		writeFile(dir, "report.html", r.writePage),
	)
}

// writeFile gives write a buffer that keeps its first error, so that write need not check each call.
func writeFile(dir, name string, write func(io.Writer) error) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	return cmp.Or(write(buffer), buffer.Flush(), file.Close())
}

// WriteJSON writes one object, with the same bytes for the same value.
func WriteJSON[T any](w io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), value, json.Deterministic(true))
}

func (r *Report) writeSchedule(w io.Writer) error {
	seconds := func(span time.Duration) string {
		// Duration.Seconds adds two floats, which turns 1.118 into 1.1179999999999999.
		return strconv.FormatFloat(float64(span.Round(time.Microsecond).Microseconds())/1e6, 'f', -1, 64)
	}
	rows := csv.NewWriter(w)
	header := []string{"id", "role", "submit_time", "wait_seconds", "duration_seconds", "evictions"}
	if r.Input.Trace.UsersApart {
		header = append(header, "user")
	}
	_ = rows.Write(header)
	for _, e := range r.Result.Schedule {
		wait := ""
		if e.Placed {
			wait = seconds(e.Wait)
		}
		row := []string{sheet.Text(e.ID), sheet.Text(e.Role), seconds(e.Submit), wait, seconds(e.RunTime), strconv.Itoa(e.Evictions), sheet.Text(e.User)}
		_ = rows.Write(row[:len(header)])
	}
	rows.Flush()
	return rows.Error()
}

func (r *Report) writeJobs(w io.Writer) error {
	ms := func(at time.Duration) string { return strconv.FormatInt(at.Milliseconds(), 10) }
	rows := [][]string{{"JobID", "real_start_time", "real_end_time", "simulate_start_time", "simulate_end_time"}}
	for _, job := range r.Result.Jobs {
		rows = append(rows, []string{sheet.Text(job.Name), ms(job.Start), ms(job.End), ms(job.Start), ms(job.Finished)})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (r *Report) timeOf(s *replay.Sample) int64 { return r.Input.Trace.Origin.Add(s.At).UnixMilli() }

func (r *Report) writeTrack(w io.Writer) error {
	for i := range r.Result.Samples {
		lead := ","
		if i == 0 {
			lead = "["
		}
		line, err := json.Marshal(r.track(&r.Result.Samples[i]), json.Deterministic(true))
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(w, "%s%s\n", lead, line)
	}
	_, err := io.WriteString(w, "]\n")
	return err
}

func (r *Report) track(s *replay.Sample) map[string]float64 {
	values := map[string]float64{"time": float64(r.timeOf(s)), "running.applications": float64(s.Applications), "running.containers": float64(s.Tasks)}
	add := func(prefix string, amounts resources.Scalars) {
		values[prefix+".memory"] += amounts.Mem().Float() / 1024
		values[prefix+".vcores"] += amounts.CPUs().Float()
	}
	add("cluster.allocated", s.Allocated)
	add("cluster.available", r.Result.Total.Minus(s.Allocated))
	for i, role := range s.Roles {
		add("queue."+r.Result.Roles[i].Role+".allocated", role.Allocated)
	}
	return values
}

func (r *Report) writeMetrics(w io.Writer) error {
	for i := range r.Result.Samples {
		s := &r.Result.Samples[i]
		_, _ = fmt.Fprintf(w, "{\"time\":%d,%s\n", r.timeOf(s), strings.TrimSpace(string(s.Metrics[1:])))
	}
	return nil
}
