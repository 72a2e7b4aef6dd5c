package resources

import (
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSONTo writes b as an object from name to a number, ranges as text, or an array for a set.
func (b Bundle) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(b.appendJSON(enc.AvailableBuffer()))
}

// MarshalJSONTo writes s as an object from name to number.
func (s Scalars) MarshalJSONTo(enc *jsontext.Encoder) error {
	return Bundle{Scalars: s}.MarshalJSONTo(enc)
}

// MarshalJSONTo writes l as an object from name to number.
func (l Limits) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(append(appendAmounts(append(enc.AvailableBuffer(), '{'), l.All()), '}'))
}

func (b *Bundle) appendJSON(out []byte) []byte {
	out = appendAmounts(append(out, '{'), b.Scalars.All())
	for _, it := range b.Items {
		out = appendMember(out, it.Name)
		if len(it.ranges) > 0 {
			out = append(it.ranges.append(append(out, '"')), '"')
			continue
		}
		out = append(out, '[')
		for _, member := range it.set {
			out = appendString(out, member)
		}
		out = append(out, ']')
	}
	return append(out, '}')
}

func appendAmounts(out []byte, amounts iter.Seq2[string, Quantity]) []byte {
	for name, q := range amounts {
		out = q.Append(appendMember(out, name))
	}
	return out
}

func appendMember(out []byte, name string) []byte { return append(appendString(out, name), ':') }

// appendString appends a JSON string, behind a comma unless it is the first of its object or array.
func appendString(out []byte, text string) []byte {
	if last := out[len(out)-1]; last != '{' && last != '[' {
		out = append(out, ',')
	}
	// The only error is invalid UTF-8, which comes out as the replacement character.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// MarshalJSONTo writes the stored form of r: an object from role to bundle, with "*" for the unreserved part.
func (r Resources) MarshalJSONTo(enc *jsontext.Encoder) error {
	out := r.Unreserved.appendJSON(appendMember(append(enc.AvailableBuffer(), '{'), Unreserved))
	for i := range r.Reserved {
		out = r.Reserved[i].Bundle.appendJSON(appendMember(out, r.Reserved[i].Role))
	}
	return enc.WriteValue(append(out, '}'))
}

// UnmarshalJSONFrom reads the stored form.
func (r *Resources) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*r = Resources{}
	return readEach(dec, func() error {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		role := token.String()
		in := Input{stored: true}
		if err := in.UnmarshalJSONFrom(dec); err != nil {
			return err
		}
		b, err := in.Bundle()
		part := Resources{Unreserved: b}
		if role != Unreserved {
			part = ReservedTo(role, b)
		}
		r.Add(&part)
		return err
	})
}
