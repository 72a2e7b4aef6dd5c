//go:build !linux

package machine

import "io/fs"

func cgroupLimits(fs.FS) limits { return unlimited }
