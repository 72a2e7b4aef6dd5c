// Command simulate shows what a workload would do on a cluster under a policy. It builds as allot-simulate.
package main

import (
	"os"

	"github.com/allot/allot/internal/simulator"
)

func main() { os.Exit(simulator.Main(os.Args[1:], os.Stdout, os.Stderr)) }
