package handlers

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/usage"
	"github.com/allot/allot/store"
)

type taskGroups struct {
	Groups []taskGroup `json:"groups"`
}

type taskGroup struct {
	Key       map[usage.Dimension]string `json:"key"`
	Tasks     int                        `json:"tasks"`
	Resources resources.Scalars          `json:"resources"`
}

func (a *api) currentUsage(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	asked, csv := q.usageOfTasks(), q.wantsCSV()
	if err := q.err(); err != nil {
		return err
	}
	waiting := slices.Contains(asked.Filters[usage.State], string(store.TaskPending))
	tasks, err := a.Store.LiveTasks(r.Context(), waiting)
	if err != nil {
		return err
	}
	groups := usage.OfTasks(tasks, asked)
	if csv {
		return sendCSV(w, "usage.csv", usage.TasksCSV(asked, groups))
	}
	return respond.JSON(w, http.StatusOK, taskGroups{convert(groups, func(g usage.Group[usage.Tally]) taskGroup {
		return taskGroup{asked.Key(g.Values), g.Sum.Tasks, g.Sum.Resources}
	})})
}

func (a *api) usageHistory(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	asked, csv := q.usage(usage.CheckForHistory), q.wantsCSV()
	from, to := q.date("from", "0001-01-01"), q.date("to", "9999-12-31")
	if to.Before(from) {
		q.fail("to", `is before "from"`)
	}
	if err := q.err(); err != nil {
		return err
	}
	history := usage.NewHistory(asked)
	if err := a.Store.UsageHistory(r.Context(), from, to, history.Add); err != nil {
		return err
	}
	if csv {
		return sendCSV(w, "usage-history.csv", usage.HistoryCSV(asked, history.Groups()))
	}
	return respond.JSON(w, http.StatusOK, wire.UsageHistory{Groups: convert(history.Groups(), func(g usage.Group[resources.Seconds]) wire.UsageGroup {
		key := map[string]string{}
		for dimension, value := range asked.Key(g.Values) {
			key[string(dimension)] = value
		}
		return wire.UsageGroup{Key: key, ResourceSeconds: g.Sum.Rounded()}
	})})
}

func sendCSV(w http.ResponseWriter, filename string, body []byte) error {
	w.Header().Set("Content-Disposition", "attachment; filename="+filename)
	respond.Send(w, http.StatusOK, "text/csv; charset=utf-8", body)
	return nil
}

func (q *query) wantsCSV() bool {
	format := strings.ToLower(q.text("format"))
	if format != "" && format != "json" && format != "csv" {
		q.fail("format", "must be json or csv")
	}
	return format == "csv"
}

func (q *query) date(name, usual string) time.Time {
	text := cmp.Or(q.text(name), usual)
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		q.fail(name, fmt.Sprintf("%.40q is not a date such as 2025-01-31", text))
	}
	return date
}

// list reads a parameter whose values are repeated or split by commas.
func (q *query) list(name string) (values []string) {
	for _, text := range q.all(name) {
		for value := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// usage reads the grouping and the filters that both reports have.
func (q *query) usage(check func(...usage.Dimension) error) usage.Query {
	asked := usage.Query{
		GroupBy: convert(q.list("group_by"), func(name string) usage.Dimension { return usage.Dimension(name) }),
		Filters: map[usage.Dimension][]string{},
	}
	if err := check(asked.GroupBy...); err != nil {
		q.fail("group_by", err.Error())
	}
	// These may have a comma in their names.
	for _, d := range []usage.Dimension{usage.Role, usage.User, usage.GPUModel} {
		filterBy(asked, d, slices.DeleteFunc(q.all(string(d)), func(name string) bool { return name == "" }))
	}
	for _, role := range asked.Filters[usage.Role] {
		if err := store.CheckRole(role); err != nil {
			q.fail("role", err.Error())
		}
	}
	filterBy(asked, usage.Framework, q.list("framework"))
	filterBy(asked, usage.Type, q.list("type"))
	for _, kind := range asked.Filters[usage.Type] {
		if !slices.Contains(store.UsageTypes[:], store.UsageType(kind)) {
			q.fail("type", fmt.Sprintf("%.40q is not one of %v", kind, store.UsageTypes))
		}
	}
	return asked
}

func filterBy(asked usage.Query, d usage.Dimension, values []string) {
	if len(values) > 0 {
		asked.Filters[d] = append(asked.Filters[d], values...)
	}
}

var liveStates = []store.TaskState{
	store.TaskPending, store.TaskStaging, store.TaskStarting, store.TaskRunning, store.TaskKilling, store.TaskUnreachable,
}

func (q *query) usageOfTasks() usage.Query {
	asked := q.usage(usage.CheckForTasks)
	filterBy(asked, usage.Agent, q.list("agent"))
	for _, text := range q.list("state") {
		states := liveStates
		if !strings.EqualFold(text, "active") {
			states = []store.TaskState{q.taskState(text)}
		}
		if states[0].Ended() {
			q.fail("state", "a task that has ended uses nothing; see /v1/usage/history")
		}
		filterBy(asked, usage.State, convert(states, func(state store.TaskState) string { return string(state) }))
	}
	q.keyedFilters(asked, usage.Label)
	q.keyedFilters(asked, usage.Attribute)
	return asked
}

// keyedFilters reads label:KEY=VALUE, and label=KEY:VALUE as the lists of tasks have it.
func (q *query) keyedFilters(asked usage.Query, prefix string) {
	name := strings.TrimSuffix(prefix, ":")
	for _, pair := range q.all(name) {
		key, value, ok := strings.Cut(pair, ":")
		if !ok || key == "" {
			q.fail(name, fmt.Sprintf("%.40q is not KEY:VALUE", pair))
		}
		filterBy(asked, usage.Dimension(prefix+key), []string{value})
	}
	for _, given := range slices.Collect(maps.Keys(q.values)) {
		if strings.HasPrefix(given, prefix) && given != prefix {
			filterBy(asked, usage.Dimension(given), q.values[given])
			q.values.Del(given)
		}
	}
}
