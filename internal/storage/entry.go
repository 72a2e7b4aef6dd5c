package storage

import (
	"encoding/binary"
	"fmt"
)

// Append adds the entry's encoding to data: the key's length and the key, then
// the value's length plus one and the value. A deletion has zero for the latter.
func (e Entry) Append(data []byte) []byte {
	data = append(binary.AppendUvarint(data, uint64(len(e.Key))), e.Key...)
	if e.Value == nil {
		return append(data, 0)
	}
	return append(binary.AppendUvarint(data, uint64(len(e.Value))+1), e.Value...)
}

var errEntry = fmt.Errorf("%w: a record is cut short", ErrDamaged)

// CutEntry decodes the entry that data starts with. Its value is part of data.
func CutEntry(data []byte) (e Entry, rest []byte, err error) {
	length, n := binary.Uvarint(data)
	if n <= 0 || length > uint64(len(data)-n) {
		return Entry{}, nil, errEntry
	}
	e.Key, data = string(data[n:][:length]), data[n:][length:]
	length, n = binary.Uvarint(data)
	switch {
	case n <= 0 || length > uint64(len(data)-n)+1:
		return Entry{}, nil, errEntry
	case length == 0:
		return e, data[n:], nil
	}
	e.Value = data[n:][:length-1]
	return e, data[n:][length-1:], nil
}
