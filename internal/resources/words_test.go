package resources

import "testing"

func TestAmountsInWords(t *testing.T) {
	for want, got := range map[string]string{
		"96 GiB of memory": Words(Mem, 98304*One), "1.5 GiB of disk": Words(Disk, 1536*One), "97000 MiB of memory": Words(Mem, 97000*One),
		"512 MiB": Measure(Mem, 512*One), "0 MiB": Measure(Mem, 0), "0.5 gpus": Words(GPUs, One/2), "nothing": InWords(Bundle{}),
		"2 cpus, 1 GiB of memory": InWords(Bundle{Scalars: Scalars{}.With(Mem, 1024*One).With(CPUs, 2*One)}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
