package access

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/time/rate"
)

// RateLimits are the token buckets of a server's callers.
type RateLimits struct {
	// listed holds nil for a principal that is unlimited.
	listed map[string]*rate.Limiter
	// aggregate is shared by all other callers.
	aggregate *rate.Limiter
}

type rateLimitsFile struct {
	Limits []struct {
		Principal string  `json:"principal"`
		QPS       *number `json:"qps"`
		Capacity  *number `json:"capacity"`
	} `json:"limits"`
	QPS      *number `json:"aggregate_default_qps"`
	Capacity *number `json:"aggregate_default_capacity"`
}

// number may be quoted, as protocol buffers write their 64-bit integers.
type number float64

func (n *number) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	return json.Unmarshal(value, (*float64)(n), json.StringifyNumbers(value.Kind() == '"'))
}

const (
	rateLimitsExample = `{"limits": [{"principal": "etl", "qps": 20, "capacity": 500}], "aggregate_default_qps": 5, "aggregate_default_capacity": 100}`
	maxBurst          = math.MaxInt32
)

// ParseRateLimits reads rate limits in Mesos's form. A capacity is the burst, and defaults to one second's calls.
func ParseRateLimits(text []byte) (*RateLimits, error) {
	file, err := parseFile[rateLimitsFile](text, rateLimitsExample)
	if err != nil {
		return nil, err
	}
	limits := &RateLimits{listed: map[string]*rate.Limiter{}}
	limits.aggregate, err = newLimiter("aggregate_default_", file.QPS, file.Capacity)
	if err != nil {
		return nil, err
	}
	for i, entry := range file.Limits {
		limiter, err := newLimiter("", entry.QPS, entry.Capacity)
		if _, repeated := limits.listed[entry.Principal]; repeated {
			err = errors.New("an earlier entry has the same principal")
		}
		if err := cmp.Or(checkPrincipal(entry.Principal), err); err != nil {
			return nil, inEntry(i, entry.Principal, err)
		}
		limits.listed[entry.Principal] = limiter
	}
	return limits, nil
}

// newLimiter returns nil where there is no rate. As in Mesos, a capacity then has no effect.
func newLimiter(prefix string, qps, capacity *number) (*rate.Limiter, error) {
	if qps == nil {
		return nil, nil
	}
	if *qps <= 0 {
		return nil, fmt.Errorf("%sqps is %v and must be above 0; leave it out for no limit", prefix, *qps)
	}
	burst := math.Ceil(float64(*qps))
	if capacity != nil {
		burst = float64(*capacity)
		if burst < 1 || burst != math.Trunc(burst) {
			return nil, fmt.Errorf("%scapacity is %v and must be a whole number of at least 1", prefix, burst)
		}
	}
	return rate.NewLimiter(rate.Limit(*qps), int(min(burst, maxBurst))), nil
}

// Refusal says which limit a call ran into.
type Refusal struct {
	QPS      float64
	Capacity int
	// Shared says that the limit is the one for all callers that are not listed.
	Shared bool
	// RetryAfter is the time until the bucket holds a call again.
	RetryAfter time.Duration
}

func (l *RateLimits) admit(principal string) *Refusal {
	limiter, listed := l.listed[principal]
	if !listed {
		limiter = l.aggregate
	}
	if limiter == nil || limiter.Allow() {
		return nil
	}
	qps := float64(limiter.Limit())
	// The bound keeps a tiny rate from overflowing the duration.
	seconds := min(max(1-limiter.Tokens(), 0)/qps, math.MaxInt32)
	return &Refusal{QPS: qps, Capacity: limiter.Burst(), Shared: !listed, RetryAfter: time.Duration(seconds * float64(time.Second))}
}
