package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func TestANewUserTakesOverTheTasksThatHaveNotEnded(t *testing.T) {
	c := newTimed(t)
	check(setUser(c.State, "f", "ana"))
	c.start("ops", "over", "cpus:1", 0)
	c.start("ops", "live", "cpus:2", 0)
	c.pass(time.Minute)
	c.finish("over")
	check(setUser(c.State, "f", "ben"))
	c.pass(time.Second)
	c.restart(0)
	for id, want := range map[string]string{"over": "ana", "live": "ben"} {
		wantEqual(t, "the user of "+id, must(c.Task("f", id)).User, want)
	}
	used := map[string]string{}
	for _, use := range c.meters.uses(c.stamp()) {
		used[use.User] = string(must(json.Marshal(use.Seconds)))
	}
	wantEqual(t, "use by user", fmt.Sprint(used), `map[ana:{"cpus":180} ben:{"cpus":2}]`)
}
