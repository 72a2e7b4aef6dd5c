package handlers_test

import (
	"testing"
	"time"
)

func TestCompressionFollowsAcceptEncoding(t *testing.T) {
	session(t, "", func(s *server) {
		s.post("/v1/agents", many(20, `{"resources": "cpus:1"}`)).is(201)
		for _, target := range []string{"/v1/agents", "/state", "/metrics", "/openapi.yaml"} {
			for accepted, want := range map[string]string{
				"gzip": "gzip", "deflate, GZIP;q=0.5": "gzip", "*": "gzip",
				"gzip;q=0": "", "*, gzip;q=0.0": "", "deflate": "", "identity": "", "": "",
			} {
				r := s.unchecked(s.request("GET", target, "", "Accept-Encoding: "+accepted))
				r.call += " accepting " + accepted
				r.is(200).withHeader("Content-Encoding", want).withHeader("Vary", "Accept-Encoding")
			}
		}
		s.do("GET", "/v1/agents", "", "Accept-Encoding: gzip").ok(string(s.get("/v1/agents").body))
		s.do("GET", "/health", "", "Accept-Encoding: gzip").withHeader("Content-Encoding", "")

		s.framework("f", "eng")
		s.run()
		// The stream then ends after its first event, which has the 20 offers.
		s.in(time.Second, s.drain)
		s.unchecked(s.request("GET", "/v1/frameworks/f/events", "", "Accept-Encoding: gzip")).shows("subscribed").withHeader("Content-Encoding", "")
	})
}
