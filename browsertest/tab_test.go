package browsertest

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"
)

const patience = 2 * time.Minute

type tab struct {
	t   *testing.T
	ctx context.Context
}

// open shows a page in a new browser. Any console message fails the test, unless it has one of the expected texts.
func open(t *testing.T, url string, expected ...string) *tab {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, closeBrowser := chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(chromedp.NoSandbox, chromedp.WindowSize(1280, 900)))
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && !hasAny(message.Text, expected) {
				t.Errorf("the console says: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeBrowser(); <-done })
	b := &tab{t, ctx}
	b.do(chromedp.Navigate(url))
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

// cancelPasswordPrompts does what a user without the password would.
// It must come before the page, since a poll that is already under way would be left at its prompt.
func (b *tab) cancelPasswordPrompts() {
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
				_, _ = chromedp.Call(b.ctx, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{
					RequestID: event.RequestID, AuthChallengeResponse: &fetch.AuthChallengeResponse{Response: "CancelAuth"},
				})
			}
		}
	}()
	_, err := chromedp.Call(b.ctx, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)})
	check(b.t, err)
}
