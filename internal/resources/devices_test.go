package resources

import (
	"fmt"
	"testing"
)

func TestDisableTakesOutWhatIsWhollyFree(t *testing.T) {
	for _, c := range []struct {
		total    string
		used     Quantity // of device 0
		disabled []int
		want     string
	}{
		{"gpus:3", 0, []int{0}, "gpus:1 leave gpus:2, next [1]"},
		{"gpus:3", 400, []int{0}, "nothing leave gpus:2.6, next [1]"},
		{"gpus:3", One, []int{0, 1}, "gpus:1 leave gpus:1, next [2]"},
		{"gpus:1;gpus(ops):2", 0, []int{0, 2}, "gpus:1 and gpus:1 reserved to ops leave gpus:1 reserved to ops, next [1]"},
		{"gpus:1;gpus(ops):1", 400, []int{1}, "gpus:0.6 and gpus:0.4 reserved to ops leave gpus:0.6 reserved to ops, next [0]"},
		{"gpus:1", 0, []int{0}, "gpus:1 leave nothing, next []"},
	} {
		pool := NewPool(must(fromText(c.total)))
		task := Grant{GPUIndices: []int{0}}
		task.Resources.Unreserved.Scalars.SetGPUs(c.used)
		pool.Take(&task)
		shared := pool.Devices
		out := pool.Disable(c.disabled)
		if got := fmt.Sprintf("%v leave %v, next %v", out, pool.Resources, pool.Devices.Pick(100)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if shared[0] != One-c.used {
			t.Errorf("%+v: an earlier copy has %v of device 0", c, shared[0])
		}
		pool.Return(&task)
		if pool.Devices.Has(c.disabled[:1], 1) {
			t.Errorf("%+v: the device came back with its task", c)
		}
	}
}
