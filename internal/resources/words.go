package resources

import "strings"

// This file words amounts for people. String gives the form that programs read back.

// Measure returns an amount of the named resource with its unit, if it has one. It never rounds.
func Measure(name string, q Quantity) string {
	const gibibyte = 1024 * One
	switch {
	case name != Mem && name != Disk:
		return q.String()
	case q > 0 && q%(gibibyte/4) == 0 && q >= gibibyte:
		return (q / 1024).String() + " GiB"
	}
	return q.String() + " MiB"
}

// Noun returns what people call a resource.
func Noun(name string) string {
	if name == Mem {
		return "memory"
	}
	return name
}

// Words returns an amount as in "4 cpus" or "96 GiB of memory".
func Words(name string, q Quantity) string {
	if name == Mem || name == Disk {
		return Measure(name, q) + " of " + Noun(name)
	}
	if q == One && (name == CPUs || name == GPUs) {
		return "1 " + strings.TrimSuffix(name, "s")
	}
	return q.String() + " " + name
}

// InWords lists the amounts of a bundle.
func InWords(b Bundle) string {
	var parts []string
	for name, q := range b.Scalars.All() {
		parts = append(parts, Words(name, q))
	}
	if len(b.Items) > 0 || len(parts) == 0 {
		parts = append(parts, Bundle{Items: b.Items}.String())
	}
	return strings.Join(parts, ", ")
}
