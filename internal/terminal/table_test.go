package terminal

import (
	"strings"
	"testing"
)

func TestTableFitsAndStaysText(t *testing.T) {
	table := Table{Columns: []Column{{Title: "ID", Whole: true}, {Title: "NAME", Spare: true}, {Title: "NONE", Optional: true}, {Title: "N", Right: true}}}
	table.Add("a-long-task-id", "\x1b[2J\u009b\nand more", "", "7")
	table.Add("b", "日本語の長い名前", "", "12")
	for _, c := range []struct {
		screen Screen
		want   string
	}{
		{Screen{}, "ID              NAME               N\na-long-task-id  �[2J� and more     7\nb               日本語の長い名前  12\n"},
		{Screen{Width: 29}, "ID              NAME        N\na-long-task-id  �[2J� an…   7\nb               日本語の…  12\n"},
		{Screen{Width: 20}, "ID               N\na-long-task-id   7\nb               12\n"},
		{Screen{Width: 5, Colour: true}, "\x1b[1mID\x1b[0m\na-long-task-id\nb\n"},
	} {
		var out strings.Builder
		c.screen.Writer = &out
		if err := table.Print(c.screen); err != nil || out.String() != c.want {
			t.Errorf("at width %d: %v\n%s\nwant:\n%s", c.screen.Width, err, &out, c.want)
		}
	}
}
