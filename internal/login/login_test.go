package login

import "testing"

func TestTheVariablesGoOverTheStoredLogin(t *testing.T) {
	for name, c := range map[string]struct {
		folder, url, token string
		want               Login
	}{
		"none":                    {want: Login{URL: "https://stored", Secret: "kept"}},
		"another server":          {url: "http://other", want: Login{URL: "http://other"}},
		"a token":                 {token: "given", want: Login{URL: "https://stored", Secret: "given"}},
		"a secret in the address": {url: "http://al:s%2Fecret@other:1/", want: Login{URL: "http://other:1", Secret: "s/ecret"}},
		"an unreadable home":      {folder: "/dev/null", url: "http://other", want: Login{URL: "http://other"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("XDG_CONFIG_HOME", t.TempDir())
			t.Setenv("HOME", t.TempDir())
			path, _ := Path()
			if err := (Login{URL: "https://stored", Secret: "kept"}).Store(path); err != nil {
				t.Fatal(err)
			}
			if c.folder != "" {
				t.Setenv("XDG_CONFIG_HOME", c.folder)
			}
			t.Setenv("ALLOT_URL", c.url)
			t.Setenv("ALLOT_TOKEN", c.token)
			if got, err := Current(); got != c.want || err != nil {
				t.Errorf("got %+v and %v", got, err)
			}
		})
	}
}
