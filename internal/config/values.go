package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"
	"go.yaml.in/yaml/v4"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/store"
)

// value reads and prints one field of the settings. It is a [flag.Value].
type value struct {
	set    func(string) error
	get    func() string
	isBool bool
	form   form
	// node is what the file may give besides a single value: a list or a mapping.
	node yaml.Kind
}

func (v value) Set(text string) error { return v.set(text) }
func (v value) IsBoolFlag() bool      { return v.isBool }

func (v value) String() string {
	// The flag package calls this on a zero value too.
	if v.get == nil {
		return ""
	}
	return v.get()
}

// parsed returns a value that is stored only if parse accepts it.
func parsed[T comparable](field *T, parse func(string) (T, error)) value {
	return value{get: func() string { return fmt.Sprint(*field) }, set: func(text string) error {
		v, err := parse(strings.TrimSpace(text))
		if err == nil {
			*field = v
		}
		return err
	}}
}

func text(field *string) value {
	return parsed(field, func(text string) (string, error) { return text, nil })
}

func boolean(field *bool) value {
	v := parsed(field, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "1", "yes", "on":
			return true, nil
		case "false", "0", "no", "off":
			return false, nil
		}
		return false, errors.New("must be true or false")
	})
	v.isBool = true
	return v.shownAs(formLiteral)
}

func integer(field *int, most int) value {
	return parsed(field, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > most {
			return 0, fmt.Errorf("must be a whole number from 0 to %d", most)
		}
		return n, nil
	}).shownAs(formLiteral)
}

func choice[T ~string](field *T, choices ...T) value {
	return parsed(field, func(text string) (T, error) {
		if chosen := T(strings.ToLower(text)); slices.Contains(choices, chosen) {
			return chosen, nil
		}
		return "", fmt.Errorf("must be one of %v", choices)
	})
}

func duration(field *time.Duration) value { return parsed(field, ParseDuration).shownAs(formDuration) }

func positiveDuration(field *time.Duration) value {
	return parsed(field, func(text string) (time.Duration, error) {
		span, err := ParseDuration(text)
		if err == nil && span == 0 {
			err = errors.New("must be above zero")
		}
		return span, err
	}).shownAs(formDuration)
}

func address(field *netip.Addr) value {
	return parsed(field, func(text string) (netip.Addr, error) {
		if text == "localhost" {
			text = "127.0.0.1"
		}
		ip, err := netip.ParseAddr(text)
		if err != nil {
			err = errors.New("must be an IP address, such as 127.0.0.1 or ::1")
		}
		return ip, err
	})
}

// ParseLogLevel reads the name of a level of the log.
func ParseLogLevel(text string) (zerolog.Level, error) {
	level, err := zerolog.ParseLevel(strings.Replace(strings.ToLower(text), "warning", "warn", 1))
	if _, notNumber := strconv.Atoi(text); err != nil || notNumber == nil || level < zerolog.DebugLevel || level > zerolog.ErrorLevel {
		return 0, errors.New("must be debug, info, warn or error")
	}
	return level, nil
}

func logLevel(field *zerolog.Level) value { return parsed(field, ParseLogLevel) }

func minimum(field *resources.Minimum) value {
	return value{get: func() string { return field.String() }, set: func(text string) (err error) {
		*field, err = resources.ParseMinimum(text)
		return err
	}}
}

// besideGPUs is amounts of anything but GPUs.
func besideGPUs(field *resources.Scalars) value {
	get := func() string {
		if field.IsZero() {
			return ""
		}
		return field.String()
	}
	return value{get: get, set: func(text string) error {
		in, err := resources.ParseText(text)
		if err != nil {
			return err
		}
		amounts, err := in.Scalars()
		if err != nil {
			return err
		}
		for name := range amounts.All() {
			if _, isModel := resources.ModelOf(name); isModel || name == resources.GPUs {
				return fmt.Errorf("%s cannot be kept for a GPU; name what its task needs beside it, such as cpus:2;mem:8GB", name)
			}
		}
		*field = amounts
		return nil
	}}
}

// splitList returns the members of a list that is split by commas.
func splitList(text string) (members []string) {
	for member := range strings.SplitSeq(text, ",") {
		member = strings.TrimSpace(member)
		if member != "" {
			members = append(members, member)
		}
	}
	return members
}

func resourceNames(field *[]string) value {
	return value{node: yaml.SequenceNode, form: formList, get: func() string { return strings.Join(*field, ",") }, set: func(text string) error {
		*field = splitList(text)
		for _, name := range *field {
			if err := resources.CheckName(name); err != nil {
				return err
			}
		}
		return nil
	}}
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func hostNames(field *[]string) value {
	return value{node: yaml.SequenceNode, form: formList, get: func() string { return strings.Join(*field, ",") }, set: func(text string) error {
		*field = nil
		for _, given := range splitList(text) {
			name := strings.TrimSuffix(strings.ToLower(given), ".")
			if _, notAddress := netip.ParseAddr(name); notAddress != nil && !hostName.MatchString(name) {
				return fmt.Errorf("%.100q is not a host name; write it like allot.example.org, with no scheme, port or wildcard", given)
			}
			*field = append(*field, name)
		}
		return nil
	}}
}

func domain(field *store.Domain) value {
	v := parsed(field, parseDomain)
	v.node = yaml.MappingNode
	v.get = func() string { return strings.TrimSuffix(field.Region+"/"+field.Zone, "/") }
	return v
}

func parseDomain(text string) (d store.Domain, err error) {
	if strings.HasPrefix(text, "{") {
		type named struct {
			Name string `json:"name"`
		}
		var mesos struct {
			FaultDomain struct {
				Region named `json:"region"`
				Zone   named `json:"zone"`
			} `json:"fault_domain"`
		}
		err = json.Unmarshal([]byte(text), &mesos)
		d = store.Domain{Region: mesos.FaultDomain.Region.Name, Zone: mesos.FaultDomain.Zone.Name}
	} else {
		region, zone, _ := strings.Cut(text, "/")
		d = store.Domain{Region: strings.TrimSpace(region), Zone: strings.TrimSpace(zone)}
	}
	if err != nil || text != "" && d.Region == "" || strings.Contains(d.Zone, "/") {
		return d, errors.New(`must be region/zone, or {"fault_domain": {"region": {"name": ...}, "zone": {"name": ...}}}`)
	}
	return d, nil
}

// path is the name of a file, which Mesos writes with file:// in front.
// It is never quoted in a refusal, in case it is a secret given in place of its file.
func path(field *string) value {
	return parsed(field, func(text string) (string, error) {
		if strings.HasPrefix(text, "{") || strings.Contains(text, "\n") {
			return "", errors.New("must be the name of a file, not its content")
		}
		return strings.TrimPrefix(text, "file://"), nil
	})
}

func jsonOrPath(field *string) value {
	v := parsed(field, func(text string) (string, error) { return strings.TrimPrefix(text, "file://"), nil })
	v.node = yaml.MappingNode
	return v
}

func checkURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" {
		return errors.New("must be http://host:port or https://host:port, with no user or path")
	}
	return nil
}

func oneURL(field *string) value {
	return parsed(field, func(text string) (string, error) {
		if text == "" {
			return "", nil
		}
		return strings.TrimSuffix(text, "/"), checkURL(text)
	})
}

// urls takes a bare host:port too, as etcd's own tools do.
func urls(field *[]string) value {
	return value{form: formList, node: yaml.SequenceNode, get: func() string { return strings.Join(*field, ",") }, set: func(text string) error {
		*field = splitList(text)
		for _, member := range *field {
			if !strings.Contains(member, "://") {
				member = "http://" + member
			}
			if err := checkURL(member); err != nil {
				return err
			}
		}
		return nil
	}}
}
