package machine

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NotListed is the fault of a device that nvidia-smi leaves out without a word.
const NotListed = "nvidia-smi does not list it"

// GPU is one device. One with a Fault may lack the other fields.
type GPU struct{ UUID, Model, Fault string }

// Listing is what nvidia-smi says of a machine's devices.
type Listing struct {
	// GPUs are in the places of their indices.
	GPUs []GPU
	// Partial says that something went wrong, so that there may be more devices.
	Partial bool
}

var (
	deviceRow  = regexp.MustCompile(`^(\d{1,3}) *, *([^,]*?) *, *(.+)$`)
	processRow = regexp.MustCompile(`^([^ ,]+) *, *(\d+|\[.*\])$`)
	// lostDevice has an index in "GPU2: 0000:C1:00.0: Unknown Error". Older drivers give the bus id alone, as in "GPU0000:C1:00.0".
	lostDevice = regexp.MustCompile(`(?i)Unable to determine the device handle for GPU ?(?:(\d{1,3})(?::? |:?$))?`)
	// harmless matches what a working driver may say on a machine without GPUs.
	harmless = regexp.MustCompile(`(?i)^(warning\b|\[.*\]$|` + noDevices + `)`)
)

const noDevices = "No devices were found"

func (a answer) listing() (Listing, error) {
	var l Listing
	var withoutIndex []string
	for _, line := range a.lines {
		switch row, lost := deviceRow.FindStringSubmatch(line), lostDevice.FindStringSubmatch(line); {
		case row != nil:
			l.at(row[1]).describe(row[2], row[3])
		case lost != nil && lost[1] != "":
			l.at(lost[1]).Fault = line
		case lost != nil && !slices.Contains(withoutIndex, line):
			withoutIndex = append(withoutIndex, line)
		}
	}
	// Devices are listed in order, so those without an index are the gaps, or else the last.
	for i := range l.GPUs {
		if gpu := &l.GPUs[i]; *gpu == (GPU{}) && len(withoutIndex) > 0 {
			gpu.Fault, withoutIndex = withoutIndex[0], withoutIndex[1:]
		} else if *gpu == (GPU{}) {
			gpu.Fault = NotListed
		}
	}
	for _, line := range withoutIndex {
		l.GPUs = append(l.GPUs, GPU{Fault: line})
	}
	if len(l.GPUs) == 0 && !a.saysThereAreNone() {
		return l, a.complaint()
	}
	l.Partial = len(l.GPUs) > 0 && a.failed || slices.ContainsFunc(l.GPUs, func(gpu GPU) bool { return gpu.Fault != "" })
	return l, nil
}

// saysThereAreNone does not go by the exit status alone. That is 6 without devices, and a wrapper may hide it.
func (a answer) saysThereAreNone() bool {
	if slices.ContainsFunc(a.lines, func(line string) bool { return !harmless.MatchString(line) }) {
		return false
	}
	return !a.failed || slices.ContainsFunc(a.lines, func(line string) bool { return strings.HasPrefix(line, noDevices) })
}

// at returns the device of an index, which has up to three digits.
func (l *Listing) at(digits string) *GPU {
	index, _ := strconv.Atoi(digits)
	for len(l.GPUs) <= index {
		l.GPUs = append(l.GPUs, GPU{})
	}
	return &l.GPUs[index]
}

// describe takes a row's fields. In place of a value there may be an error, such as "[GPU is lost]".
func (g *GPU) describe(uuid, model string) {
	isError := func(field string) bool { return strings.HasPrefix(field, "[") || field == "ERR!" }
	switch {
	case !isError(uuid):
		g.UUID = uuid
	// Some virtual GPUs work, but have no UUID.
	case uuid != "[N/A]" && uuid != "[Not Supported]":
		g.Fault = "nvidia-smi gives " + uuid + " for it"
	}
	if isError(model) {
		g.Fault = "nvidia-smi gives " + model + " for it"
	} else {
		g.Model = model
	}
}

func (a answer) processes() (map[string][]string, error) {
	pids := map[string][]string{}
	for _, line := range a.lines {
		if row := processRow.FindStringSubmatch(line); row != nil {
			pids[row[1]] = append(pids[row[1]], row[2])
		}
	}
	// One lost device fails the call, and the others are reported all the same.
	if a.failed && len(pids) == 0 && !slices.ContainsFunc(a.lines, lostDevice.MatchString) {
		return nil, a.complaint()
	}
	return pids, nil
}
