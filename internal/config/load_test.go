package config

import (
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

// sources are the three places that settings come from. Flags and variables are split by spaces.
type sources struct{ flags, variables, file string }

func (s sources) load(t *testing.T) (*Settings, error) {
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, envPrefix+"_") {
			// Setenv has the variable restored afterwards.
			t.Setenv(name, "")
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	for variable := range strings.FieldsSeq(s.variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	if s.file != "" {
		t.Setenv("ALLOT_CONFIG", "allot.yaml")
		if err := os.WriteFile("allot.yaml", []byte(s.file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(strings.Fields(s.flags))
}

func TestSettingsAreRead(t *testing.T) {
	const excluded = "fair_sharing_excluded_resource_names"
	for _, c := range []struct {
		sources
		name, want string
	}{
		{sources{}, "port", "5050"},
		{sources{}, "offer_timeout", "1m0s"},
		{sources{}, "min_allocatable_resources", "cpus:0.01|mem:32"},
		{sources{}, "preempt_for", "guarantees"},
		{sources{}, "keep_per_free_gpu", ""},
		{sources{flags: "--preempt-for=shares"}, "preempt_for", "shares"},
		{sources{file: "keep_per_free_gpu: cpus:2;mem:8GB"}, "keep_per_free_gpu", "cpus:2;mem:8192"},
		{sources{file: "port: 3"}, "port", "3"},
		{sources{variables: "ALLOT_PORT=2", file: "port: 3"}, "port", "2"},
		{sources{"--port=1", "ALLOT_PORT=2", "port: 3"}, "port", "1"},
		{sources{variables: "ALLOT_PORT=", file: "port: 3"}, "port", "3"},
		{sources{flags: "--port 1"}, "port", "1"},
		{sources{flags: "--Work-Dir=My-Data=1"}, "work_dir", "My-Data=1"},
		{sources{"--no-filter-gpu-resources", "ALLOT_FILTER_GPU_RESOURCES=1", ""}, "filter_gpu_resources", "false"},
		{sources{flags: "--require_agent_domain"}, "require_agent_domain", "true"},
		{sources{flags: "--min_allocatable_resources="}, "min_allocatable_resources", ""},
		{sources{file: "allowed_hosts: [Allot.Example., b]"}, "allowed_hosts", "allot.example,b"},
		{sources{flags: "--ip=localhost"}, "ip", "127.0.0.1"},
		{sources{flags: "--log_level=WARNING"}, "log_level", "warn"},
		{sources{flags: "--version"}, "version", "true"},
		{sources{variables: "ALLOT_VERSION=1"}, "version", "false"},
		{sources{variables: "ALLOT_VERSION=1.2.0"}, "version", "false"},
		{sources{flags: `--domain={"fault_domain":{"region":{"name":"r"},"zone":{"name":"z"}}}`}, "domain", "r/z"},
		{sources{file: "domain:\n  fault_domain:\n    region: {name: r}\n    zone: {name: z}"}, "domain", "r/z"},
		{sources{file: "domain: r / z"}, "domain", "r/z"},
		{sources{file: "\ufeff---\r\noffer-timeout: 2mins # slow clients\r\n"}, "offer_timeout", "2m0s"},
		{sources{file: "hold_after: &pause 5s\noffer_timeout: *pause"}, "offer_timeout", "5s"},
		{sources{file: "filter_gpu_resources: No"}, "filter_gpu_resources", "false"},
		{sources{file: "# nothing yet\n---\nport:\n"}, "port", "5050"},
		{sources{file: excluded + ": [gpus, disk]"}, excluded, "gpus,disk"},
		{sources{flags: "--" + excluded + "=mem", file: excluded + ": gpus"}, excluded, "mem"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := c.load(t)
			if err != nil {
				t.Fatal(err)
			}
			if got := s.lookup(c.name).value.String(); got != c.want {
				t.Errorf("%+v: got %q, want %q", c.sources, got, c.want)
			}
		})
	}
}

func TestRefusalsNameTheSetting(t *testing.T) {
	for want, given := range map[string]sources{
		"--prot: is not a setting":                                          {flags: "--prot=1"},
		"--no-port: is not a setting":                                       {flags: "--no-port"},
		"--port: needs a value":                                             {flags: "--port"},
		"--port: must be a whole number from 0 to 65535":                    {flags: "--port=65536"},
		"--filter_gpu_resources: must be true or false":                     {flags: "--filter-gpu-resources=maybe"},
		`--offer_timeout: "10" is not a length of time`:                     {flags: "--offer_timeout=10"},
		"--hold_timeout: must be above zero":                                {flags: "--hold_timeout=0"},
		"--placement: must be one of [pack spread]":                         {flags: "--placement=fit"},
		"--preempt_for: must be one of [guarantees shares]":                 {flags: "--preempt_for=all"},
		"--keep_per_free_gpu: gpus cannot be kept":                          {flags: "--keep_per_free_gpu=cpus:1;gpus:1"},
		"--keep_per_free_gpu: gpus@T4 cannot be kept":                       {flags: "--keep_per_free_gpu=gpus@T4:1"},
		"--keep_per_free_gpu: ports: must be a number":                      {flags: "--keep_per_free_gpu=ports:[1-2]"},
		"--log_level: must be debug":                                        {flags: "--log_level=1"},
		"--ip: must be an IP address":                                       {flags: "--ip=127.0.0.1:80"},
		"--domain: must be region/zone":                                     {flags: "--domain=a/b/c"},
		`--min_allocatable_resources: cpu: write "cpus"`:                    {flags: "--min_allocatable_resources=cpu:1"},
		`unexpected argument "false"`:                                       {flags: "--filter_gpu_resources false"},
		"work_dir cannot be empty":                                          {flags: "--work_dir="},
		"config: open absent.yaml":                                          {flags: "--config=absent.yaml"},
		"ALLOT_PORT: must be a whole number":                                {variables: "ALLOT_PORT=x"},
		"allot.yaml: line 2: port: must be a whole number":                  {file: "ip: ::1\nport: x"},
		"allot.yaml: line 1: prot: is not a setting":                        {file: "prot: 1"},
		"allot.yaml: line 1: version: is not a setting":                     {file: "version: 1"},
		"allot.yaml: line 2: work-dir: is set twice":                        {file: "work_dir: a\nwork-dir: b"},
		"allot.yaml: line 1: work_dir: takes one value":                     {file: "work_dir: [a, b]"},
		`allot.yaml: line 1: settings are written "name: val`:               {file: "port=1"},
		"allot.yaml: line 2: there is a tab":                                {file: "ip: ::1\n\tport: 1"},
		"allot.yaml: line 2: there is a no-break space":                     {file: "ip: ::1\nport:\u00a01"},
		`--allowed_hosts: "a.example:80" is not a host name`:                {flags: "--allowed_hosts=b,a.example:80"},
		"--zk: is not a setting; Allot fails over with etcd":                {flags: "--zk=zk://a:2181/mesos"},
		"--roles: is not a setting; roles need no declaring":                {flags: "--roles a,b"},
		"--no-authenticate-agents: is not a setting; set cred":              {flags: "--no-authenticate-agents"},
		"allot.yaml: line 1: zk: is not a setting of the file; Allot fails": {file: "zk: x"},
		"allot.yaml: line 1: a list that starts here":                       {file: "port: [1"},
	} {
		t.Run(want, func(t *testing.T) {
			if _, err := given.load(t); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestStrayVariablesAreWarnedOf(t *testing.T) {
	s, err := sources{variables: "ALLOT_PROT=1 ALLOT_port=1 ALLOT_URL=x ALLOT_IP=::1"}.load(t)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"the variable ALLOT_PROT is not a setting, and is ignored", "the variable ALLOT_port is not a setting, and is ignored"}
	if got := slices.Sorted(slices.Values(s.Warnings)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnOpenServerWithoutAllowedHostsIsWarnedOf(t *testing.T) {
	for flags, warns := range map[string]bool{"--insecure": true, "--insecure --allowed_hosts=a": false, "--credentials=c.json": false} {
		s, err := sources{flags: "--ip=0.0.0.0 " + flags}.load(t)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(strings.Join(s.Warnings, ""), "allowed_hosts") != warns {
			t.Errorf("%s: got %q", flags, s.Warnings)
		}
	}
}

func TestHelp(t *testing.T) {
	if _, err := (sources{flags: "--help"}).load(t); !errors.Is(err, flag.ErrHelp) {
		t.Errorf("got %v", err)
	}
	for _, want := range []string{"--offer_timeout", "(default 60s)"} {
		if !strings.Contains(Usage(), want) {
			t.Errorf("the help lacks %q", want)
		}
	}
}
