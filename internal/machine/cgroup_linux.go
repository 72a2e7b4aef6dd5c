package machine

import (
	"bytes"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// cgroupLimits returns the tightest limits of the process's cgroups and those above them, in either version.
// A file that cannot be read sets no limit: each folder has only those of its own version and controllers.
func cgroupLimits(root fs.FS) limits {
	found := unlimited
	for _, folder := range cgroupFolders(root) {
		read := func(name string) string {
			text, _ := fs.ReadFile(root, path.Join(folder, name))
			return strings.TrimSpace(string(text))
		}
		quota, period, _ := strings.Cut(read("cpu.max"), " ")
		found.cpus = min(found.cpus, share(quota, period), share(read("cpu.cfs_quota_us"), read("cpu.cfs_period_us")))

		// Version 1 also tells the limit of the cgroups above, which a container cannot see.
		_, inherited, _ := strings.Cut(read("memory.stat"), "hierarchical_memory_limit ")
		inherited, _, _ = strings.Cut(inherited, "\n")
		// Past memory.high processes are not killed, but they all but stop.
		found.memory = min(found.memory, limit(read("memory.max")), limit(read("memory.high")), limit(read("memory.limit_in_bytes")), limit(inherited))
	}
	return found
}

// limit reads a number. The kernel writes "max" or -1 for none.
func limit(text string) float64 {
	number, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return math.Inf(1)
	}
	return float64(number)
}

func share(quota, period string) float64 {
	if math.IsInf(limit(period), 1) {
		return math.Inf(1)
	}
	return limit(quota) / limit(period)
}

// cgroupFolders returns the folders, without the leading slash, of the process's cgroups and of all that are mounted above them.
func cgroupFolders(root fs.FS) (folders []string) {
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	table, _ := fs.ReadFile(root, "proc/self/mountinfo")
	mounts, _ := mountinfo.GetMountsFromReader(bytes.NewReader(table), mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	for line := range strings.Lines(string(memberships)) {
		_, line, _ = strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, group, _ := strings.Cut(line, ":")
		for _, mount := range mounts {
			// A container has only its own part of the hierarchy mounted.
			below, err := filepath.Rel(mount.Root, group)
			if err != nil || !filepath.IsLocal(below) || !hasControllers(mount, controllers) {
				continue
			}
			top := strings.TrimPrefix(mount.Mountpoint, "/")
			for ; below != "."; below = path.Dir(below) {
				folders = append(folders, path.Join(top, below))
			}
			folders = append(folders, top)
		}
	}
	return folders
}

// hasControllers reports whether a mount is the hierarchy of a line in /proc/self/cgroup. That of version 2 names none.
func hasControllers(mount *mountinfo.Info, controllers string) bool {
	if mount.FSType == "cgroup2" {
		return controllers == ""
	}
	first, _, _ := strings.Cut(controllers, ",")
	return slices.Contains(strings.Split(mount.VFSOptions, ","), first)
}
