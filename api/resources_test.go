package api_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/allot/allot/api"
)

// Callers of the package are likely to use the standard library's encoder.
func TestResourcesAsJSON(t *testing.T) {
	const text = `{"cpus":0.5,"mem":"16GiB","gpus":2,"bays":["a,b","c"],"odd":"007","ports":"[80-90]"}`
	want := api.Resources{"bays": `["a,b","c"]`, "cpus": "0.5", "gpus": "2", "mem": "16GiB", "odd": "007", "ports": "[80-90]"}
	var got api.Resources
	if err := json.Unmarshal([]byte(text), &got); err != nil || !maps.Equal(got, want) {
		t.Errorf("read %v, %v, want %v", got, err, want)
	}
	if out, err := json.Marshal(want); err != nil || string(out) != text {
		t.Errorf("wrote %s, %v, want %s", out, err, text)
	}
	if err := json.Unmarshal([]byte(`{"cpus": true}`), &got); err == nil {
		t.Error("read true as an amount")
	}
}

func TestFloat(t *testing.T) {
	for amount, want := range map[api.Amount]float64{"0.5": 0.5, "1e3": 1000, "": 0, "16GiB": 0, "[1-2]": 0, "NaN": 0} {
		if got := amount.Float(); got != want {
			t.Errorf("%q is %v, want %v", amount, got, want)
		}
	}
}
