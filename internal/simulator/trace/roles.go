package trace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/allot/allot/internal/resources"
	"github.com/allot/allot/internal/yamlfile"
	"github.com/allot/allot/store"
)

// Roles is quotas, weights and rules, and the line of each.
type Roles struct {
	File string
	// Checksum is short, and tells apart files of one name, such as the same file before and after an edit.
	Checksum                           string
	Quotas                             []store.Quota
	Weights                            []store.Weight
	Rules                              []store.RulesChange
	QuotaLines, WeightLines, RuleLines []int
}

// ReadRoles reads {quotas: [...], weights: [...], rules: [...]} in YAML or JSON.
func ReadRoles(path string) (*Roles, error) {
	src, err := open(path)
	if err != nil {
		return nil, err
	}
	return parseRoles(src)
}

func parseRoles(src *source) (*Roles, error) {
	tops, err := yamlfile.Parse(src.text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.path, err)
	}
	roles := &Roles{File: src.path, Checksum: fmt.Sprintf("%.3x", sha256.Sum256(src.text))}
	for _, top := range tops {
		if err := roles.read(top); err != nil {
			return nil, err
		}
	}
	return roles, nil
}

func (r *Roles) read(top *yaml.Node) error {
	if top.Kind != yaml.MappingNode && top.Tag != "!!null" {
		return At(r.File, top.Line, errors.New(`the file must have "quotas", "weights" or "rules", each a list`))
	}
	for pair := range slices.Chunk(top.Content, 2) {
		add := map[string]func([]byte, int) error{"quotas": r.addQuota, "weights": r.addWeight, "rules": r.addRules}[pair[0].Value]
		if add == nil {
			return At(r.File, pair[0].Line, fmt.Errorf(`%.40q is not "quotas", "weights" or "rules"`, pair[0].Value))
		}
		items := pair[1].Content
		if pair[1].Kind != yaml.SequenceNode && pair[1].Tag != "!!null" {
			items = pair[1:]
		}
		for _, item := range items {
			if err := readEntry(item, add); err != nil {
				return At(r.File, item.Line, fmt.Errorf("%s: %w", pair[0].Value, err))
			}
		}
	}
	return nil
}

func readEntry(entry *yaml.Node, add func(body []byte, line int) error) error {
	body, err := appendJSON(nil, entry, 0)
	if err != nil {
		return err
	}
	if body[0] != '{' {
		return errors.New(`an entry is written as fields, such as "- role: eng"`)
	}
	var fields map[string]jsontext.Value
	err = json.Unmarshal(body, &fields)
	if twice, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("%.60q is given twice", twice.JSONPointer.LastToken())
	}
	// A misspelt field is the likelier cause of a missing role, so that is reported first.
	if err := add(body, entry.Line); err != nil {
		return err
	}
	if fields["role"].Kind() != '"' {
		return errors.New(`the entry has no "role"`)
	}
	return nil
}

func (r *Roles) addQuota(body []byte, line int) error {
	var quota struct {
		Role       string             `json:"role"`
		Guarantees *resources.Scalars `json:"guarantees"`
		Limits     *resources.Limits  `json:"limits"`
	}
	err := decode(body, &quota, json.RejectUnknownMembers(true))
	r.Quotas = append(r.Quotas, store.Quota(quota))
	r.QuotaLines = append(r.QuotaLines, line)
	return err
}

func (r *Roles) addWeight(body []byte, line int) error {
	var weight struct {
		Role   string `json:"role"`
		Weight string `json:"weight"`
	}
	if err := decode(body, &weight, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	if weight.Weight == "" {
		return errors.New(`the entry has no "weight"; give it one, such as "weight: 2"`)
	}
	n, err := parseNumber(weight.Weight)
	r.Weights = append(r.Weights, store.Weight{Role: weight.Role, Weight: n})
	r.WeightLines = append(r.WeightLines, line)
	return err
}

func (r *Roles) addRules(body []byte, line int) error {
	var rules struct {
		Role       string            `json:"role"`
		Default    *timeLimit        `json:"default_time_limit_seconds"`
		Max        *timeLimit        `json:"max_time_limit_seconds"`
		PerUser    *resources.Limits `json:"limits_per_user"`
		MaxWaiting *taskCount        `json:"max_waiting_tasks_per_user"`
	}
	err := decode(body, &rules, json.RejectUnknownMembers(true))
	r.Rules = append(r.Rules, store.RulesChange{
		Role: rules.Role, DefaultTimeLimit: (*time.Duration)(rules.Default), MaxTimeLimit: (*time.Duration)(rules.Max),
		LimitsPerUser: rules.PerUser, MaxWaitingTasksPerUser: (*int)(rules.MaxWaiting),
	})
	r.RuleLines = append(r.RuleLines, line)
	return err
}

// timeLimit is written as in a trace.
type timeLimit time.Duration

func (l *timeLimit) UnmarshalText(text []byte) error {
	span, err := parseSpan(string(text), time.Second)
	*l = timeLimit(span)
	return err
}

type taskCount int

func (c *taskCount) UnmarshalText(text []byte) error {
	n, err := parseNumber(string(text))
	if err != nil {
		return err
	}
	count, err := wholeNumber(n, 0, math.MaxInt32)
	*c = taskCount(count)
	return err
}

// appendJSON writes YAML as JSON with every scalar quoted: resources may be, and a role named 2030 must be.
func appendJSON(out []byte, node *yaml.Node, depth int) (_ []byte, err error) {
	// Aliases can make a small file endless.
	const maxDepth, maxBytes = 16, 1 << 20
	switch {
	case depth > maxDepth || len(out) > maxBytes:
		return nil, errors.New("the entry is too large")
	case node.Kind == yaml.AliasNode:
		return appendJSON(out, node.Alias, depth+1)
	case node.Tag == "!!null":
		return append(out, "null"...), nil
	case node.Kind == yaml.ScalarNode:
		return jsontext.AppendQuote(out, node.Value)
	}
	brackets, separators := "[]", ",,"
	if node.Kind == yaml.MappingNode {
		brackets, separators = "{}", ",:"
	}
	out = append(out, brackets[0])
	for i, child := range node.Content {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out, err = appendJSON(out, child, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return append(out, brackets[1]), nil
}
