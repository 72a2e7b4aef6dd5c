// Command server is the Allot server. It builds as allot.
package main

import (
	"os"

	"github.com/allot/allot/internal/server"
)

func main() { os.Exit(server.Main(os.Args[1:], os.Stdout, os.Stderr)) }
