package trace

import (
	"regexp"
	"strconv"
)

// idSet makes ids out of names, which may have any characters. It counts the uses of each.
type idSet map[string]int

var notInID = regexp.MustCompile(`[^A-Za-z0-9._:@-]|^\.+$|^$`)

func (ids idSet) claim(name string) string {
	const longest = 240
	stem := notInID.ReplaceAllLiteralString(name, "_")
	stem = stem[:min(len(stem), longest)]
	id := stem
	for ids[id] > 0 {
		ids[stem]++
		id = stem + "." + strconv.Itoa(ids[stem])
	}
	ids[id]++
	return id
}
