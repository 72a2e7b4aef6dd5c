// Package version says which build of Allot this is.
package version

import (
	"runtime"
	"runtime/debug"
)

// Number is the version of the product.
const Number = "0.1.0"

// Build describes the running binary.
type Build struct {
	Version   string `json:"version"`
	GitSHA    string `json:"git_sha,omitempty"`
	GoVersion string `json:"go_version"`
}

// Current returns the running build. It has a commit if it was built in a git checkout.
func Current() Build {
	build := Build{Version: Number, GoVersion: runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build.GitSHA = setting.Value
			}
		}
	}
	return build
}
