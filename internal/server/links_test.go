package server

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(readPage(t, page), "")
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func checkLinks(t *testing.T, page string) {
	for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
		target, anchor := page, match[2]
		if strings.Contains(match[1], ":") {
			continue
		}
		if match[1] != "" {
			target = filepath.Join(filepath.Dir(page), match[1])
		}
		if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
			t.Errorf("%s links to %s, which does not exist", page, target)
		} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
			t.Errorf("%s links to #%s, which is no heading of %s", page, anchor, target)
		}
	}
}

// TestLinks checks that the manual's links resolve, and that the README lists all its pages.
func TestLinks(t *testing.T) {
	t.Parallel()
	checkLinks(t, "README.md")
	entries, err := os.ReadDir(filepath.Join(repository, "docs"))
	check(t, err)
	for _, entry := range entries {
		if page := "docs/" + entry.Name(); strings.HasSuffix(page, ".md") {
			checkLinks(t, page)
			if !strings.Contains(readPage(t, "README.md"), "("+page+")") {
				t.Errorf("README.md does not list %s", page)
			}
		}
	}
}
