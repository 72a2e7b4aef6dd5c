// Package machine measures what this process may use of its machine: cpus, memory, disk and NVIDIA GPUs.
//
// It reports what it sees at one moment. What a change means is for its caller to say.
package machine

import (
	"math"
	"os"
	"runtime"

	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"
)

// CPUs returns the cpus that the process may run on, or the quota of its cgroup if that is less, in whole thousandths.
func CPUs() float64 {
	// NumCPU goes by the affinity, which the kernel keeps within the cpuset.
	return min(float64(runtime.NumCPU()), math.Floor(cgroupLimits(os.DirFS("/")).cpus*1000)/1000)
}

// Memory returns the bytes of the machine's memory, or the limit of the process's cgroup if that is less.
func Memory() (uint64, error) {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return 0, err
	}
	return uint64(min(float64(memory.Total), cgroupLimits(os.DirFS("/")).memory)), nil
}

// Disk returns the size in bytes of the file system that holds a folder.
func Disk(folder string) (uint64, error) {
	usage, err := disk.Usage(folder)
	if err != nil {
		return 0, err
	}
	return usage.Total, nil
}

// limits are infinite where none is set. Memory is in bytes.
type limits struct{ cpus, memory float64 }

var unlimited = limits{math.Inf(1), math.Inf(1)}
