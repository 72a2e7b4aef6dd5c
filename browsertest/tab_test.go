package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"
)

const patience = 2 * time.Minute

type tab struct {
	t   *testing.T
	ctx context.Context
}

// chromium is started by the first test that needs it. All share it, since starting one takes longer than most tests.
var chromium, closeChromium = chromedp.NewContext(context.Background(),
	chromedp.WithAllocatorOptions(chromedp.NoSandbox, chromedp.IgnoreCertErrors))

var startChromium = sync.OnceValue(func() error { return chromedp.Do(chromium, chromedp.Navigate("about:blank")) })

// open shows a page in a window with a profile of its own. Any console message fails the test, unless it has one of the expected texts.
func open(t *testing.T, url string, expected ...string) *tab {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not installed")
	}
	check(t, startChromium())
	ctx, cancel := context.WithTimeout(chromium, patience)
	t.Cleanup(cancel)
	ctx, closeWindow := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && !hasAny(message.Text, expected) {
				t.Errorf("the console says: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeWindow(); <-done })
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url))
	return b
}

func hasAny(text string, parts []string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) visit(view string) {
	b.t.Helper()
	b.click(`nav a[href="#/` + view + `"]`)
	b.until(`document.querySelector('nav [aria-current]').hash === '#/` + view + `' && !document.querySelector('.loading')`)
}

// enter replaces the text of a field, key by key.
func (b *tab) enter(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)))
	b.evaluate(`(document.activeElement.select(), "")`)
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) evaluate(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return text
}

// until waits for an expression to hold.
func (b *tab) until(condition string) {
	b.t.Helper()
	page := b.evaluate(`new Promise((resolve) => {
		const look = () => (` + condition + `) ? resolve("") : requestAnimationFrame(look);
		setTimeout(() => resolve("The page says: " + document.body.innerText), 20000);
		look();
	})`)
	if page != "" {
		b.t.Fatalf("this never held: %s\n%s", condition, page)
	}
}

// sees waits for each text. Any run of white space on the page counts as one space.
func (b *tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf(`document.body.innerText.replace(/\s+/g, " ").includes(%q)`, text))
	}
}

func (b *tab) hasRows(n int) {
	b.t.Helper()
	b.until(fmt.Sprintf(`document.querySelectorAll("tbody tr").length === %d`, n))
}

// lacks checks that the page does not have a text now.
func (b *tab) lacks(text string) {
	b.t.Helper()
	if page := b.evaluate(`document.body.innerText.replace(/\s+/g, " ")`); strings.Contains(page, text) {
		b.t.Errorf("the page says %q: %s", text, page)
	}
}

// choose picks an option of a menu by its value.
func (b *tab) choose(name, value string) {
	b.t.Helper()
	menu := fmt.Sprintf(`document.querySelector("select[name=%s]")`, name)
	b.until(menu)
	b.evaluate(fmt.Sprintf(`(%s.value = %q, %[1]s.dispatchEvent(new Event("change")), "")`, menu, value))
}

// download clicks, and returns the name and the content of the file that this saves.
func (b *tab) download(selector string) (name, content string) {
	b.t.Helper()
	folder := b.t.TempDir()
	progress := chromedp.Events(b.ctx, browser.DownloadProgress)
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID, DownloadPath: folder, EventsEnabled: new(true),
	})
	check(b.t, err)
	b.click(selector)
	for event, err := range progress {
		check(b.t, err)
		if event.State == "completed" {
			text, err := os.ReadFile(event.FilePath)
			check(b.t, err)
			return filepath.Base(event.FilePath), string(text)
		}
	}
	return "", ""
}

// answerPasswordPrompts gives each prompt what answer returns. Without a password it cancels.
// It must come before the page, since a poll that is already under way would be left at its prompt.
func (b *tab) answerPasswordPrompts(answer func() (user, password string)) {
	paused, prompts := chromedp.Events(b.ctx, fetch.RequestPaused), chromedp.Events(b.ctx, fetch.AuthRequired)
	go func() {
		for event, err := range paused {
			if err == nil {
				_, _ = chromedp.Call(b.ctx, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: event.RequestID})
			}
		}
	}()
	go func() {
		for event, err := range prompts {
			if err == nil {
				response := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
				if user, password := answer(); password != "" {
					response = &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: user, Password: password}
				}
				_, _ = chromedp.Call(b.ctx, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: event.RequestID, AuthChallengeResponse: response})
			}
		}
	}()
	_, err := chromedp.Call(b.ctx, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)})
	check(b.t, err)
}
