//go:build !linux

package runner

import (
	"errors"
	"os"
)

func (*account) do(func() error) error { return errors.New("commands run only on Linux") }

func isInProc(*os.File) bool { return false }
