package trace

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// This file notes what is valid, but more often a slip than meant.

func (b *builder) noteSimilarRoles() {
	seen := map[string]string{}
	for _, role := range slices.Sorted(maps.Keys(b.roles)) {
		looks := strings.ToLower(strings.TrimRight(norm.NFKC.String(role), ".,;"))
		if other, ok := seen[looks]; ok {
			b.note(fmt.Sprintf("%.40q and %.40q are two roles, although they look alike", other, role))
		}
		seen[looks] = role
	}
}

func (b *builder) noteSerialDates() {
	// A spreadsheet counts days from 1900, so these are the years from 2009 to 2064.
	const first, last = 40_000 * time.Second, 60_000 * time.Second
	if !slices.ContainsFunc(b.Batches, func(batch Batch) bool { return batch.Submit < first || batch.Submit > last }) {
		b.note("its times are read as seconds, but look like a spreadsheet's day numbers; if they are, format them as dates")
	}
}

func (b *builder) noteCompactDates() {
	isNoDate := func(batch Batch) bool {
		day, err := time.Parse("20060102", strconv.FormatFloat(batch.Submit.Seconds(), 'f', -1, 64))
		return err != nil || day.Year() < 1970 || day.Year() > 2150
	}
	if !b.dated && !slices.ContainsFunc(b.Batches, isNoDate) {
		b.note("its times are read as seconds, but look like dates without dashes; if they are, write them as 2030-12-31")
	}
}
