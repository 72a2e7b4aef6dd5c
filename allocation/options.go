// Package allocation decides who is granted which resources, by weighted
// hierarchical Dominant Resource Fairness.
//
// A [Planner] reads no clock, takes no lock and does no I/O. It turns a mirror
// of the books into a plan, and equal books give equal plans. A plan is only a
// proposal: the store checks each step again. The [Ticker] runs a Planner
// against a live store.
package allocation

import (
	"time"

	"github.com/allot/allot/allocation/internal/fair"
	"github.com/allot/allot/internal/resources"
)

// Placement is how an agent is chosen for a submitted task.
type Placement string

const (
	// Pack leaves the least remainder that no task could use.
	Pack Placement = "pack"
	// Spread takes the emptiest agent.
	Spread Placement = "spread"
)

// PreemptFor is what preemptible tasks are evicted for.
type PreemptFor string

const (
	// ForGuarantees evicts only for tasks that are served from a guarantee.
	ForGuarantees PreemptFor = "guarantees"
	// ForShares also evicts for a lower share, or for a higher priority within a framework.
	ForShares PreemptFor = "shares"
)

// Options are the settings of the policy.
type Options struct {
	// Interval is the pause between periodic runs. With zero, the ticker runs only when told to.
	Interval time.Duration
	// ExcludedFromShares names resources that are granted but do not count toward shares.
	ExcludedFromShares []string
	// FilterGPUs offers agents that have GPUs only to frameworks with GPU_RESOURCES.
	FilterGPUs bool
	// Region is the server's. Agents of another go only to REGION_AWARE frameworks.
	Region  string
	Minimum resources.Minimum

	Placement   Placement
	HoldAfter   time.Duration
	HoldTimeout time.Duration
	// OverdueAfter is how long a task leads its queue before it holds ahead of the fair order. Zero is never.
	OverdueAfter    time.Duration
	PreemptionGrace time.Duration
	PreemptFor      PreemptFor
	// KeepPerFreeGPU is what tasks without GPUs must leave on an agent for each GPU that is free there.
	KeepPerFreeGPU resources.Scalars
}

// Shareable returns the part of the cluster's total that shares are measured against.
func (o *Options) Shareable(total resources.Scalars) resources.Scalars {
	for _, name := range o.ExcludedFromShares {
		total = total.With(name, 0)
	}
	return total
}

// DominantShare returns the largest part of shareable that held has of any resource, divided by weight.
func DominantShare(held, shareable *resources.Scalars, weight float64) float64 {
	return fair.DominantShare(held, shareable, weight)
}
