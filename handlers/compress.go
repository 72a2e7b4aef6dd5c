package handlers

import (
	"compress/gzip"
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

// compressible leaves out event streams, each of which would keep a compressor for hours,
// backups, which are compressed already, and the dashboard's files, whose ETags are of their plain bytes.
var compressible = []string{"application/json", "application/yaml", "text/csv", "text/plain"}

// compress gzips replies of 1 KiB or more, for a client that accepts it.
func compress(next http.Handler) http.Handler {
	wrap, err := gzhttp.NewWrapper(
		gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.ContentTypes(compressible), gzhttp.AcceptWildcards(true), gzhttp.EnableZstd(false),
	)
	if err != nil {
		// The options are constants.
		panic(err)
	}
	return wrap(next)
}
