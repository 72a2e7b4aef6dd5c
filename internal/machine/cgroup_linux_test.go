package machine

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestCgroupLimits(t *testing.T) {
	const (
		unified = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		split   = "33 32 0:30 TOP /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n" +
			"36 32 0:33 TOP /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
	)
	for name, test := range map[string]struct {
		groups, mounts string
		files          map[string]string
		want           limits
	}{
		"no cgroups":           {want: unlimited},
		"version 2, no limits": {"0::/a\n", unified, map[string]string{"a/cpu.max": "max 100000", "a/memory.max": "max"}, unlimited},
		"version 2, limits above": {"0::/a/b:c\n", unified, map[string]string{
			"a/b:c/cpu.max": "400000 100000", "a/cpu.max": "125000 50000", "a/b:c/memory.max": "1000", "a/memory.max": "2000", "other/memory.max": "1",
		}, limits{2.5, 1000}},
		"version 2, in a container":        {"0::/\n", unified, map[string]string{"cpu.max": "50000 100000", "memory.max": "900", "memory.high": "800"}, limits{0.5, 800}},
		"version 2, outside its namespace": {"0::/../b\n", strings.Replace(unified, " / ", " /a ", 1), map[string]string{"memory.max": "900"}, unlimited},
		"version 1, a group for each controller": {"4:memory:/m/n\n2:cpu,cpuacct:/c\n0::/\n", strings.ReplaceAll(split, "TOP", "/"), map[string]string{
			"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100000",
			"cpu,cpuacct/c/cpu.cfs_quota_us": "300000", "cpu,cpuacct/c/cpu.cfs_period_us": "100000",
			"memory/m/n/memory.limit_in_bytes": "9223372036854771712", "memory/m/memory.limit_in_bytes": "700", "memory/c/memory.limit_in_bytes": "1",
		}, limits{3, 700}},
		"version 1, in a container": {"4:memory:/docker/x\n2:cpu,cpuacct:/docker/x\n", strings.ReplaceAll(split, "TOP", "/docker/x"), map[string]string{
			"cpu,cpuacct/cpu.cfs_quota_us": "150000", "cpu,cpuacct/cpu.cfs_period_us": "100000",
			"memory/memory.limit_in_bytes": "900", "memory/memory.stat": "cache 0\nhierarchical_memory_limit 600\nhierarchical_memsw_limit 5",
		}, limits{1.5, 600}},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(test.groups)}, "proc/self/mountinfo": {Data: []byte(test.mounts)}}
		for path, text := range test.files {
			root["sys/fs/cgroup/"+path] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
		if got := cgroupLimits(root); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
