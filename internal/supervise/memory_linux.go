package supervise

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// MemoryOver returns the bytes of memory that the command and its descendants use if that is over a limit, or else 0.
// Files that they have mapped do not count, since the kernel can drop those pages.
func (p *Process) MemoryOver(limit int64) int64 {
	pids := p.family.heads()
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	resident, sum := make([]int64, len(pids)), int64(0)
	for i, pid := range pids {
		resident[i], _ = bytesIn(pid, "status", "RssAnon:", "RssShmem:")
		sum += resident[i]
	}
	// That counts a page in each process that shares it, as forked workers do. The exact figure takes far longer to read.
	for i := 0; i < len(pids) && sum > limit; i++ {
		if own, known := bytesIn(pids[i], "smaps_rollup", "Pss_Anon:", "Pss_Shmem:"); known || parent(pids[i]) == 0 {
			sum += own - resident[i]
		}
	}
	if sum <= limit {
		return 0
	}
	return sum
}

// bytesIn adds up some lines of one of a process's files, and reports whether it found any.
func bytesIn(pid int, file string, names ...string) (sum int64, found bool) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(names, fields[0]) {
			kib, _ := strconv.ParseInt(fields[1], 10, 64)
			sum, found = sum+kib<<10, true
		}
	}
	return sum, found
}
