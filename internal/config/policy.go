package config

import (
	"flag"

	"github.com/allot/allot/allocation"
)

// PolicyFlags declares the server's settings for sharing on another command's flags.
// The options that it returns hold the server's defaults until the flags are parsed.
func PolicyFlags(flags *flag.FlagSet) *allocation.Options {
	s := &Settings{}
	for _, section := range s.sections() {
		section.declare(flag.NewFlagSet("", flag.ContinueOnError))
	}
	s.policySection().declare(flags)
	return &s.Policy
}
