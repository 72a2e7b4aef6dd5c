package machine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func standIn(t *testing.T, script string) {
	t.Helper()
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "nvidia-smi"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestBothStreamsAreRead(t *testing.T) {
	standIn(t, `printf '0, GPU-a, T4'; echo 'Unable to determine the device handle for GPU1: Unknown Error' >&2; exit 255`)
	got, err := (&SMI{Patience: time.Minute}).GPUs(t.Context())
	if err != nil || len(got.GPUs) != 2 || got.GPUs[0] != (GPU{UUID: "GPU-a", Model: "T4"}) || !strings.HasSuffix(got.GPUs[1].Fault, "Unknown Error") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAHungCallIsEndedWithWhatItStarted(t *testing.T) {
	standIn(t, "sleep 600; true")
	smi := &SMI{Patience: 100 * time.Millisecond}
	if _, err := smi.GPUs(t.Context()); err == nil || !strings.Contains(err.Error(), "no answer") {
		t.Fatalf("the error is %v", err)
	}
	// This call waits until nothing has the output of the first open.
	standIn(t, "echo 0, GPU-a, T4")
	smi.Patience = time.Minute
	if got, err := smi.GPUs(t.Context()); err != nil || len(got.GPUs) != 1 {
		t.Errorf("the next call gives %+v, %v", got, err)
	}
}

func TestWithoutTheProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := (&SMI{Patience: time.Minute}).GPUs(t.Context()); !errors.Is(err, ErrNoSMI) {
		t.Errorf("the error is %v", err)
	}
}
