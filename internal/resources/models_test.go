package resources

import "testing"

func TestOnlyAModelsNameMayHaveSpaces(t *testing.T) {
	for name, valid := range map[string]bool{"gpus@Tesla T4 (16GB)": true, "fpga@Alveo U250": false, "gpus @T4": false, "gpus@T4\n": false} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestModelsCountTowardGPUs(t *testing.T) {
	isModel := func(name string) bool {
		_, ok := ModelOf(name)
		return ok && name != "gpus@custom"
	}
	for text, want := range map[string]Quantity{"gpus@A:2;gpus@B:3": 5, "gpus:9;gpus@A:2": 9, "gpus:1;gpus@A:2;gpus@custom:7;gpus@:7;fpga:7": 2} {
		if got := new(must(fromText(text))).Scalars().CoverModels(isModel); got.GPUs() != want*One {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
