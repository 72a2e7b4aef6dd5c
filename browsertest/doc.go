// Package browsertest drives the dashboard in Chromium against a real server.
// It is a module of its own, so that Allot does not require chromedp.
package browsertest
