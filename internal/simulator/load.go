package simulator

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/internal/simulator/load"
	"github.com/allot/allot/internal/simulator/report"
)

func loadCommand(flags *flag.FlagSet) func(context.Context, *console) error {
	options := load.Options{Token: os.Getenv("ALLOT_TOKEN"), Duration: 30 * time.Second}
	flags.StringVar(&options.URL, "url", "", "the server's address; a token is taken from ALLOT_TOKEN")
	flags.IntVar(&options.Agents, "agents", 100, "agents to register")
	flags.IntVar(&options.Frameworks, "frameworks", 10, "frameworks to play; every second one takes offers")
	flags.Func("duration", "how long to play (default 30s)", func(text string) (err error) {
		options.Duration, err = config.ParseDuration(text)
		return err
	})
	return func(ctx context.Context, c *console) error {
		if err := checkLoad(options); err != nil {
			return err
		}
		options.Progress = c.progress("playing")
		result, err := load.Run(ctx, options)
		c.clear()
		if result == nil {
			return err
		}
		if result.Errors > 0 {
			c.say("the first error was: " + result.FirstError)
		}
		return cmp.Or(printLoad(c, result), err)
	}
}

func checkLoad(options load.Options) error {
	switch {
	case options.URL == "":
		return errors.New("--url is needed")
	case options.Agents < 1 || options.Agents > 1_000_000:
		return errors.New("--agents must be from 1 to 1000000")
	case options.Frameworks < 1 || options.Frameworks > 10_000:
		return errors.New("--frameworks must be from 1 to 10000")
	case options.Duration <= 0 || options.Duration > 24*time.Hour:
		return errors.New("--duration must be above 0 and at most 24h")
	}
	return nil
}

func printLoad(c *console, r *load.Result) error {
	if c.json {
		return report.WriteJSON(c.stdout, r)
	}
	spread := func(p load.Percentiles) string { return fmt.Sprintf("p50 %.1f ms, p99 %.1f ms", p.P50, p.P99) }
	return c.table(
		[]string{"Requests", fmt.Sprintf("%s (%.0f a second)", report.Count(r.Requests), r.RequestsPerSecond)},
		[]string{"Errors", report.Count(r.Errors)},
		[]string{"Placed", fmt.Sprintf("%s (%.0f a second)", report.Count(r.Placed), r.PlacedPerSecond)},
		[]string{"Latency", spread(r.Latency)}, []string{"Wait", spread(r.Wait)},
	)
}
