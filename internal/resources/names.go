package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The standard resource names.
const (
	CPUs  = "cpus"
	Mem   = "mem"
	Disk  = "disk"
	GPUs  = "gpus"
	Ports = "ports"
)

// Positions of the standard scalars in a vector.
const (
	cpusAt = iota
	memAt
	diskAt
	gpusAt
	standardCount
)

const (
	maxNameBytes = 128
	maxNames     = 256
	// maxSummedNames bounds the custom scalars of a cluster-wide sum, since each change to it takes time for all of them.
	maxSummedNames = 1024
)

var standardNames = [standardCount]string{CPUs, Mem, Disk, GPUs}

// StandardNames returns cpus, mem, disk and gpus.
func StandardNames() []string { return slices.Clone(standardNames[:]) }

// spellings maps what people type for a standard resource to its name. Taking
// such a typo for a custom resource would leave a task waiting for ever.
var spellings = map[string]string{
	CPUs: CPUs, Mem: Mem, Disk: Disk, GPUs: GPUs, Ports: Ports,
	"cpu": CPUs, "gpu": GPUs, "memory": Mem,
}

// standardAt returns the position of a standard scalar, or -1.
func standardAt(name string) int {
	switch name {
	case CPUs:
		return cpusAt
	case Mem:
		return memAt
	case Disk:
		return diskAt
	case GPUs:
		return gpusAt
	}
	return -1
}

// separators have a meaning in the text form.
const separators = " :;|()"

// CheckName reports why name cannot name a resource.
func CheckName(name string) error {
	if right, ok := spellings[strings.ToLower(name)]; ok && right != name {
		return fmt.Errorf("write %q, not %q", right, name)
	}
	_, isModel := ModelOf(name)
	switch {
	case name == "":
		return errors.New("a resource needs a name")
	case len(name) > maxNameBytes:
		return fmt.Errorf("a resource name has at most %d bytes", maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) || !isModel && strings.ContainsAny(name, separators):
		return errors.New("a resource name cannot contain spaces, control characters or any of :;|()")
	}
	return nil
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

// Error is a fault in the input for one resource.
type Error struct {
	Name   string
	Reason error
}

func (e *Error) Error() string { return fmt.Sprintf("%.*s: %v", maxNameBytes, e.Name, e.Reason) }
