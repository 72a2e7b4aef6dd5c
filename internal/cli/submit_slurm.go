package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// suggestForSbatch adds to the refusal of one of sbatch's flags what stands for it here.
func suggestForSbatch(_ *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	switch unknown.GetSpecifiedName() {
	case "gres", "gpu", "G", "gpus-per-node":
		return fmt.Errorf("%w; use --gpus N", err)
	case "array", "a":
		return fmt.Errorf("%w; use --count N", err)
	case "nodes", "N":
		return fmt.Errorf("%w; use --count N --gang", err)
	case "dependency", "d":
		return fmt.Errorf("%w; use --after ID", err)
	case "cpus-per-task", "c":
		return fmt.Errorf("%w; use --cpus N", err)
	case "job-name", "J":
		return fmt.Errorf("%w; use --name NAME", err)
	case "account", "A":
		return fmt.Errorf("%w; use --role ROLE", err)
	case "nodelist", "w":
		return fmt.Errorf("%w; use --host NAME", err)
	case "partition", "p", "C":
		return fmt.Errorf("%w; use --constraint KEY=VALUE", err)
	case "t":
		return fmt.Errorf("%w; use --time, as in --time 90m", err)
	case "o", "e", "error":
		return fmt.Errorf("%w; use --output FILE, which takes stdout and stderr", err)
	case "wait", "W":
		return fmt.Errorf("%w; use --follow", err)
	}
	return err
}
