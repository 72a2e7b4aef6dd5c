package handlers

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

const maxSearchWords = 16

// searchWord keeps what is in quotes together. The last quote may be missing, as it is while someone types.
var searchWord = regexp.MustCompile(`(?:"[^"]*"?|[^\s"])+`)

// search is words in lower case, all of which a task must have.
type search []string

func (q *query) search() (words search) {
	for _, word := range searchWord.FindAllString(q.text("q"), -1) {
		if word = strings.ReplaceAll(word, `"`, ""); word != "" {
			words = append(words, strings.ToLower(word))
		}
	}
	if len(words) > maxSearchWords {
		q.fail("q", fmt.Sprintf("has more than %d words", maxSearchWords))
	}
	return words
}

func (words search) finds(t *store.Task) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !hasWord(t, word) })
}

// hasWord takes a word as a part of a field or label, or as KEY:VALUE for all of one.
func hasWord(t *store.Task, word string) bool {
	has := func(key, value string) bool {
		value = strings.ToLower(value)
		return strings.Contains(value, word) ||
			len(key) < len(word) && word[len(key)] == ':' && word[len(key)+1:] == value && strings.EqualFold(word[:len(key)], key)
	}
	for _, field := range [...][2]string{
		{"id", t.ID}, {"name", t.Name}, {"user", t.User}, {"role", t.Role}, {"framework", t.FrameworkID},
		{"agent", t.AgentID}, {"agent", t.Hostname}, {"gang", gangID(t)},
	} {
		if has(field[0], field[1]) {
			return true
		}
	}
	for key, value := range t.Labels {
		if has(key, value) || strings.EqualFold(key, word) {
			return true
		}
	}
	return false
}

func (a *api) searchTasks(w http.ResponseWriter, r *http.Request) error {
	q := queryOf(r)
	filter, words, shown := q.taskFilter(), q.search(), q.window()
	filter.FrameworkID = q.text("framework")
	if err := q.err(); err != nil {
		return err
	}
	// The words are compared outside the store's lock, since labels can be long.
	tasks, _, err := a.Store.Tasks(r.Context(), filter, store.Page{})
	if err != nil {
		return err
	}
	tasks = slices.DeleteFunc(tasks, func(t store.TaskStatus) bool { return !words.finds(t.Task) })
	slices.SortFunc(tasks, func(a, b store.TaskStatus) int { return cmp.Compare(b.Seq, a.Seq) })
	// A whole id comes before the longer ones that have it as a part.
	if i := slices.IndexFunc(tasks, func(t store.TaskStatus) bool { return slices.Contains(words, strings.ToLower(t.ID)) }); i > 0 {
		named := tasks[i]
		tasks = slices.Insert(slices.Delete(tasks, i, i+1), 0, named)
	}
	return respond.JSON(w, http.StatusOK, wire.FoundTasks{Total: len(tasks), Tasks: viewerOf(r).list(through(shown, tasks)).Tasks})
}
