package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"

	"github.com/allot/allot/allocation"
	"github.com/allot/allot/handlers"
	"github.com/allot/allot/internal/storage"
	"github.com/allot/allot/internal/testrig/testport"
	"github.com/allot/allot/metricsx"
	"github.com/allot/allot/store"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// startAllot serves on loopback until the test ends, and returns its URL. Runs happen only when asked for.
func startAllot(t *testing.T) string {
	recorder := metricsx.NewRecorder()
	books := must(store.Open(t.Context(), must(storage.OpenBolt(t.TempDir())), store.Options{}, recorder))
	ticker := allocation.NewTicker(books, allocation.Options{Placement: allocation.Pack}, recorder)
	exporter := metricsx.NewExporter(books, ticker.Options(), recorder)
	server := httptest.NewServer(handlers.New(t.Context(), handlers.Parts{Store: books, Ticker: ticker, Metrics: exporter, Log: zerolog.Nop()}))
	t.Cleanup(func() {
		server.Close()
		if err := books.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.URL
}

// call makes a request that must succeed, and returns the reply.
func call(t *testing.T, method, address, body string) string {
	t.Helper()
	reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	text := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s %s", method, address, reply.Status, text)
	}
	return text
}

// prometheus is the URL of a running Prometheus.
type prometheus string

// startPrometheus has a real Prometheus scrape a server until the test ends.
func startPrometheus(t *testing.T, target string) prometheus {
	need(t, "prometheus")
	// Prometheus does not say which port it got, so one is found for it.
	address, dir := "127.0.0.1:"+testport.Reserve(t), t.TempDir()
	settings := fmt.Sprintf("scrape_configs: [{job_name: allot, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", must(url.Parse(target)).Host)
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	cmd.Dir = dir
	log := bufio.NewScanner(must(cmd.StderrPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// It is killed with the test's context, so its exit status says nothing.
	t.Cleanup(func() { _ = cmd.Wait() })
	var lines []string
	for log.Scan() {
		lines = append(lines, log.Text())
		if strings.Contains(log.Text(), "Server is ready to receive web requests") {
			go func() {
				for log.Scan() {
				}
			}()
			return prometheus("http://" + address)
		}
	}
	t.Fatalf("Prometheus did not start:\n%s", strings.Join(lines, "\n"))
	return ""
}

type sample struct {
	Labels map[string]string `json:"metric"`
	// Point is a time and a quoted number.
	Point [2]jsontext.Value `json:"value"`
}

func (s sample) value() float64 {
	return must(strconv.ParseFloat(strings.Trim(string(s.Point[1]), `"`), 64))
}

// await returns the first answer to a query that is not empty. Nothing signals a scrape, so it has to ask again.
func (p prometheus) await(t *testing.T, query string) []sample {
	t.Helper()
	for started := time.Now(); time.Since(started) < patience; time.Sleep(100 * time.Millisecond) {
		var reply struct {
			Data struct {
				Result []sample `json:"result"`
			} `json:"data"`
		}
		if err := json.Unmarshal([]byte(call(t, http.MethodGet, string(p)+"/api/v1/query?query="+url.QueryEscape(query), "")), &reply); err != nil {
			t.Fatal(err)
		}
		if len(reply.Data.Result) > 0 {
			return reply.Data.Result
		}
	}
	t.Fatalf("no answer to %s; the targets are %s", query, call(t, http.MethodGet, string(p)+"/api/v1/targets", ""))
	return nil
}
