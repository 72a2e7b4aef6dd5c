// Command allot is the server, the simulator, and the commands with which people use a cluster.
package main

import (
	"os"

	"github.com/allot/allot/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
