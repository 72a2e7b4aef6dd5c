package server

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"

	"github.com/allot/allot/internal/config"
	"github.com/allot/allot/metricsx"
)

func newLogger(settings *config.Settings, out io.Writer) zerolog.Logger {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	zerolog.SetGlobalLevel(settings.LogLevel)
	file, isFile := out.(*os.File)
	terminal := isFile && isatty.IsTerminal(file.Fd())
	// Many goroutines log, and only a file is known to be safe for that.
	if !isFile {
		out = zerolog.SyncWriter(out)
	}
	if settings.LogFormat == config.LogConsole || settings.LogFormat == config.LogAuto && terminal {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly, NoColor: !terminal}
	}
	return zerolog.New(out).With().Timestamp().Logger()
}

// commitLog logs when commits start to fail, when the cause changes and when they stop. The store reports them one at a time.
type commitLog struct {
	*metricsx.Recorder
	log     zerolog.Logger
	failure string
}

func (c *commitLog) Committed(took time.Duration, err error) {
	c.Recorder.Committed(took, err)
	switch {
	case err != nil && err.Error() != c.failure:
		c.failure = err.Error()
		c.log.Error().Err(err).Msg("a commit failed; changes are refused until storage recovers")
	case err == nil && c.failure != "":
		c.failure = ""
		c.log.Info().Msg("storage has recovered")
	}
}

// warnings logs each line that net/http writes, such as about a failed handshake, as a warning.
type warnings struct{ log zerolog.Logger }

func (w warnings) Write(line []byte) (int, error) {
	w.log.Warn().Msg(strings.TrimSpace(string(line)))
	return len(line), nil
}
