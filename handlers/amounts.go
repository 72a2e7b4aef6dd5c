package handlers

import (
	"iter"

	"github.com/go-json-experiment/json"

	wire "github.com/allot/allot/api"
	"github.com/allot/allot/internal/resources"
)

// This file turns the books' amounts into those of replies.

// amountsOf returns nil if there are none, which spares most replies several maps.
func amountsOf(all iter.Seq2[string, resources.Quantity]) (out wire.Resources) {
	for name, q := range all {
		if out == nil {
			out = wire.Resources{}
		}
		out[name] = wire.Amount(q.String())
	}
	return out
}

func scalarsOf(s resources.Scalars) wire.Resources { return amountsOf(s.All()) }

func bundleOf(b resources.Bundle) wire.Resources {
	out := scalarsOf(b.Scalars)
	if out == nil && len(b.Items) > 0 {
		out = wire.Resources{}
	}
	for _, it := range b.Items {
		if set := it.Set(); len(set) > 0 {
			// The members of a set are valid UTF-8, so they encode.
			text, _ := json.Marshal(set)
			out[it.Name] = wire.Amount(text)
		} else {
			out[it.Name] = wire.Amount(it.RangesText())
		}
	}
	return out
}

func reservedOf(r *resources.Resources) map[string]wire.Resources {
	if len(r.Reserved) == 0 {
		return nil
	}
	out := make(map[string]wire.Resources, len(r.Reserved))
	for _, part := range r.Reserved {
		out[part.Role] = bundleOf(part.Bundle)
	}
	return out
}
