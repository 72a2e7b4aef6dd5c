package page

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(reply, request)
	return reply
}

func TestEveryFileHasATypeAndThePolicy(t *testing.T) {
	paths := []string{"/"}
	err := fs.WalkDir(files, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, "/"+name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		reply := get(path, "")
		if reply.Code != http.StatusOK || reply.Header().Get("Content-Type") == "" {
			t.Errorf("%s: status %d, type %q", path, reply.Code, reply.Header().Get("Content-Type"))
		}
		if got := reply.Header().Get("Content-Security-Policy"); !strings.Contains(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
			t.Errorf("%s: the policy is %q", path, got)
		}
	}
}

func TestOnlyAChangedFileIsSentAgain(t *testing.T) {
	etag := get("/assets/main.js", "").Header().Get("ETag")
	if got := get("/assets/main.js", etag).Code; got != http.StatusNotModified {
		t.Errorf("with its own tag: status %d", got)
	}
	if got := get("/", etag).Code; got != http.StatusOK {
		t.Errorf("with another file's tag: status %d", got)
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	for _, path := range []string{"/assets", "/assets/", "/assets/views", "/assets/none.js", "/assets/../page.go"} {
		if got := get(path, "").Code; got != http.StatusNotFound {
			t.Errorf("%s: status %d", path, got)
		}
	}
}
