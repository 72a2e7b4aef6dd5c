package shipping

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

func TestTheSecretGoesOnlyToTheServer(t *testing.T) {
	h := newHost(t)
	h.token = `hush "$x" \n`
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(h.url)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "Authorization", r.Header.Get("Authorization"), "Bearer "+h.token)
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()

	env := append(h.env(), "ALLOT_URL="+front.URL+"/")
	seen := start(t, env, "bash", "-x", script("register-host.sh")).exits(0).output() +
		start(t, env, "bash", "-x", script("with-resources.sh"), "--", "id").exits(0).output()
	if strings.Contains(seen, "hush") || !strings.Contains(seen, "allot agent --as-script") {
		t.Errorf("the traces and the command lines are:\n%s", seen)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	h := newHost(t)
	h.token = "hush"
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	front := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer front.Close()
	start(t, append(h.env(), "ALLOT_URL="+front.URL), script("with-resources.sh"), "id").exits(125, "status 307")
}
