package machine

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestListing(t *testing.T) {
	const (
		byIndex = "Unable to determine the device handle for GPU1: 0000:C1:00.0: Unknown Error"
		bare    = "Unable to determine the device handle for GPU2"
		byBus   = "Unable to determine the device handle for GPU0000:65:00.0: Unknown Error"
		oldest  = "Unable to determine the device handle for GPU 0000:0B:00.0: GPU is lost.  Reboot the system to recover this GPU"
		first   = "0, GPU-a, NVIDIA H100 80GB HBM3\n"
	)
	a, c := GPU{UUID: "GPU-a", Model: "NVIDIA H100 80GB HBM3"}, GPU{UUID: "GPU-c", Model: "T4"}
	for name, test := range map[string]struct {
		output  string
		failed  bool
		want    []GPU
		partial bool
	}{
		"healthy":                 {output: first + "1, GPU-c, T4\r\n", want: []GPU{a, c}},
		"a comma in the model":    {output: "0, GPU-a, A, B\n", want: []GPU{{UUID: "GPU-a", Model: "A, B"}}},
		"no UUID":                 {output: "0, [N/A], T4\n", want: []GPU{{Model: "T4"}}},
		"noise":                   {output: "[Unknown Error]\n" + first + "WARNING: infoROM is corrupted at gpu 0000:B3:00.0\n", want: []GPU{a}},
		"a warning with a status": {output: first + "WARNING: infoROM is corrupted at gpu 0000:B3:00.0\n", failed: true, want: []GPU{a}, partial: true},
		"no devices":              {output: "No devices were found\n", failed: true},
		"only noise":              {output: "[Unknown Error]\nWarning: persistence mode is disabled\n"},
		"silence":                 {},
		"lost, by index":          {output: byIndex + "\n" + first + "2, GPU-c, T4\n", want: []GPU{a, {Fault: byIndex}, c}, partial: true},
		"lost, the last":          {output: first + "1, GPU-c, T4\n" + bare, failed: true, want: []GPU{a, c, {Fault: bare}}, partial: true},
		"lost, by bus id": {
			output: first + "2, GPU-c, T4\n" + byBus + "\n" + oldest + "\n" + byBus, failed: true,
			want: []GPU{a, {Fault: byBus}, c, {Fault: oldest}}, partial: true,
		},
		"lost, and no others": {output: byIndex + "\nNo devices were found\n", failed: true, want: []GPU{{Fault: NotListed}, {Fault: byIndex}}, partial: true},
		"errors for values": {
			output: "0, [GPU is lost], T4\n1, GPU-b, [Unknown Error]\n", partial: true,
			want: []GPU{{Model: "T4", Fault: "nvidia-smi gives [GPU is lost] for it"}, {UUID: "GPU-b", Fault: "nvidia-smi gives [Unknown Error] for it"}},
		},
	} {
		got, err := newAnswer(test.output, test.failed).listing()
		if diff := cmp.Diff(Listing{test.want, test.partial}, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestABrokenDriverIsNoEmptyList(t *testing.T) {
	for _, a := range []answer{
		newAnswer("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", true),
		newAnswer("Failed to initialize NVML: Driver/library version mismatch", false),
		newAnswer("[Unknown Error]", true),
		newAnswer("", true),
	} {
		if _, err := a.listing(); err == nil || !strings.Contains(err.Error(), strings.Join(a.lines, "")) {
			t.Errorf("%+v gives the error %v", a, err)
		}
	}
}

func TestProcesses(t *testing.T) {
	const lost = "Unable to determine the device handle for GPU1: Unknown Error\n"
	got, err := newAnswer("GPU-a, 12\n"+lost+"GPU-a, 13\nGPU-c, [N/A]\n", true).processes()
	if diff := cmp.Diff(map[string][]string{"GPU-a": {"12", "13"}, "GPU-c": {"[N/A]"}}, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if got, err := newAnswer(lost, true).processes(); err != nil || len(got) > 0 {
		t.Errorf("an idle machine with a lost GPU gives %v, %v", got, err)
	}
	if _, err := newAnswer(`Field "gpu_uuid" is not a valid field to query.`, true).processes(); err == nil {
		t.Error("a refused query passes for idle GPUs")
	}
}
