package server

import (
	"os"
	"path/filepath"
	"testing"
)

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, page))
	check(t, err)
	return string(text)
}
