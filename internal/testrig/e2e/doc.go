// Package e2e tests Allot with the real programs that watch it. It has tests only.
package e2e
