package config

import (
	"flag"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/store"
)

// PolicyFlags declares the server's settings for the policy on the flags of a command that only submits
// tasks. What it returns gives the options, once the flags are parsed.
func PolicyFlags(flags *flag.FlagSet) func() (allocation.Options, store.Options) {
	s := &Settings{}
	policy := s.policySection()
	policy.settings = append(policy.settings, *s.lookup("domain"))
	// These are taken so that the server's flags can be passed on as they are.
	for _, unused := range s.offerSection().settings {
		unused.help = "has no effect, since the simulated frameworks take no offers"
		policy.settings = append(policy.settings, unused)
	}
	policy.declare(flags)
	return func() (allocation.Options, store.Options) {
		s.share()
		return s.Policy, s.Store
	}
}

// share copies the settings that more than one part needs.
func (s *Settings) share() {
	s.Policy.Region = s.Domain.Region
	s.Store.TimeLimitGrace = s.Policy.PreemptionGrace
}
