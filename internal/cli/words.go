package cli

import "github.com/spf13/cobra"

// words says what went wrong in terms of the command's flags.
func (a *app) words(_ *cobra.Command, err error) string { return err.Error() }
