package usage

import (
	"time"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

type dailyUse struct {
	day string
	store.Account
}

var dailyUses = source[dailyUse]{names: "day, role, framework, user, gpu_model, type", reader: func(d Dimension) reader[dailyUse] {
	return map[Dimension]reader[dailyUse]{
		Day:       func(u *dailyUse) string { return u.day },
		Role:      func(u *dailyUse) string { return u.Role },
		Framework: func(u *dailyUse) string { return u.Framework },
		User:      func(u *dailyUse) string { return u.User },
		GPUModel:  func(u *dailyUse) string { return u.GPUModel },
		Type:      func(u *dailyUse) string { return string(u.Type) },
	}[d]
}}

// CheckForHistory reports why the history cannot be grouped or filtered by the dimensions.
func CheckForHistory(dimensions ...Dimension) error { return dailyUses.check(dimensions) }

// History sums days one at a time, so that they are never all in memory.
type History struct {
	grouping *grouping[dailyUse, resources.Seconds]
}

// NewHistory returns an empty sum. The query's dimensions must have passed [CheckForHistory].
func NewHistory(q Query) History {
	return History{newGrouping[dailyUse, resources.Seconds](dailyUses, q)}
}

// Add adds one day.
func (h History) Add(day *store.DailyUsage) {
	row := dailyUse{day: day.Day.UTC().Format(time.DateOnly)}
	for _, use := range day.Uses {
		row.Account = use.Account
		if sum := h.grouping.sumOf(&row); sum != nil {
			sum.Add(use.Seconds)
		}
	}
}

// Groups returns the sums of the days that have been added.
func (h History) Groups() []Group[resources.Seconds] { return h.grouping.sorted() }
