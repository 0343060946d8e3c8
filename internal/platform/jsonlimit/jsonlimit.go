// Package jsonlimit refuses JSON that would take far more memory decoded than it does as text: the three bytes of
// "{}," can become a struct of hundreds.
package jsonlimit

import "hoplog/internal/fault"

const (
	// MaxItems is the most items in one list, or members in one object.
	MaxItems = 1000
	// MaxWeight is the highest weight of a value. The largest link weighs about three quarters of it.
	MaxWeight = 8 << 20

	maxDepth = 32

	// What a decoder allocates beyond the text itself, in bytes.
	itemWeight   = 24
	objectWeight = 256
)

// Weigh estimates how many bytes a JSON value takes once it is decoded, and refuses one that is past a limit. It does
// not check the syntax.
func Weigh(data []byte) (weight int, err error) {
	type container struct {
		name  []byte // of the nearest member that holds it
		items int
	}
	var (
		open  [maxDepth + 1]container
		depth int
		text  []byte // the latest string
	)
	weight = len(data)
	for i := 0; i < len(data) && weight <= MaxWeight; i++ {
		switch data[i] {
		case '"':
			start := i + 1
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			text = data[start:min(i, len(data))]
		case ':':
			open[min(depth+1, maxDepth)].name = text
		case '{':
			weight += objectWeight
			fallthrough
		case '[':
			if depth++; depth >= maxDepth {
				return 0, fault.New(fault.Malformed, "the JSON is nested %d levels deep or more", maxDepth)
			}
			open[depth].items, open[depth+1].name = 1, open[depth].name
			weight += itemWeight
		case '}', ']':
			depth = max(depth-1, 0)
		case ',':
			weight += itemWeight
			if open[depth].items++; open[depth].items > MaxItems {
				return 0, tooManyItems(open[depth].name)
			}
		}
	}
	if weight > MaxWeight {
		return 0, fault.New(fault.Invalid, "the JSON holds too much: it would take over %d MB to read", MaxWeight>>20)
	}
	return weight, nil
}

func tooManyItems(name []byte) error {
	if len(name) == 0 || len(name) > 100 {
		return fault.New(fault.Invalid, "the JSON has a list or an object of more than %d items", MaxItems)
	}
	return fault.Field(fault.Invalid, string(name), "has far too many items: more than %d", MaxItems)
}
