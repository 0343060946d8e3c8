//go:build linux

package limits

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"hoplog/internal/e2e/rig"
)

// builder makes legal values from schemas.
type builder struct {
	*world
	op *operation
	// Lists and texts have this share of their stated limits, and objects all the fields that can be made. At 0,
	// everything is as small as it may be.
	share float64
}

func (b builder) scaled(limit, least int) int {
	return max(int(float64(limit)*b.share), min(least, limit))
}

// value returns a value for a field, or nil if neither its schema nor the world says what it may be.
// Its place is its name after those of the fields that hold it, such as body.patch.code.
func (b builder) value(place string, s *schema) any {
	switch s = b.resolve(s); {
	case s.Properties != nil:
		object := rig.JSON{}
		for _, name := range s.propertyNames() {
			if b.share > 0 || slices.Contains(s.Required, name) || name == neededFields[b.op.ID] {
				if value := b.value(place+"."+name, s.Properties[name]); value != nil {
					object[name] = value
				}
			}
		}
		return object
	case s.Items != nil:
		count := b.scaled(cmp.Or(s.MaxItems, 1), 2)
		if place == "body.items" { // a batch is large by its number of items
			count = cmp.Or(min(int(b.share*1e6), s.MaxItems), 1)
		}
		return b.list(place, s.Items, count)
	}
	length := b.scaled(s.MaxLength, 30)
	if value, known := b.known(b.op, place, length); known {
		return value
	}
	switch {
	case len(s.Enum) > 0:
		return s.Enum[len(s.Enum)-1]
	case s.Maximum != nil:
		return *s.Maximum
	case s.MaxLength > 0:
		return text(length)
	}
	return nil
}

func (b builder) list(place string, item *schema, count int) []any {
	list := make([]any, count)
	for i := range list {
		if i >= 2 && reflect.DeepEqual(list[0], list[1]) {
			list[i] = list[0] // the quick way, for lists of hundreds within lists of hundreds
		} else {
			list[i] = b.value(place, item)
		}
	}
	return list
}

// text returns a text of some length that differs from every other.
func text(length int) string {
	unique := strings.ToLower(rand.Text())
	return (unique + strings.Repeat("x", length))[:length]
}

// legal returns an operation's smallest body at the share 0. At 1 it returns the largest that is within the limits of
// both the fields and the body as a whole.
func (w *world) legal(op *operation, share float64) []byte {
	if items := w.resolve(op.body()).Properties["items"]; items != nil {
		share /= 25 // a thousand full items would be a gigabyte
	}
	for {
		body := encode(builder{w, op, share}.value("body", op.body()))
		if len(body) <= op.MaxBodyBytes {
			return body
		}
		share *= 0.99 * float64(op.MaxBodyBytes) / float64(len(body))
	}
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}

// wrong is a body that breaks a rule.
type wrong struct {
	name, body string
	mayPass    bool // it is only unusual
}

// repeated returns a list of about that many bytes.
func repeated(item string, bytes int) string {
	return "[" + strings.Repeat(item+",", max(bytes/(len(item)+1)-1, 0)) + item + "]"
}

// wrongValues emits values of up to room bytes: the smallest legal one, with something wrong at each place in turn.
func (w *world) wrongValues(op *operation, place string, s *schema, room int, emit func(wrong)) {
	refused := func(name, value string) { emit(wrong{name: place + ": " + name, body: value}) }
	unusual := func(values ...string) {
		for _, value := range values {
			emit(wrong{name: place + ": " + value, body: value, mayPass: true})
		}
	}
	smallest := builder{world: w, op: op}
	switch s = w.resolve(s); {
	case s.Properties != nil:
		refused("unknown fields", "{"+strings.Repeat(`"?":0,`, room/6)+`"?":0}`)
		refused("nesting", strings.Repeat("[", room/2)+strings.Repeat("]", room/2))
		for _, name := range s.propertyNames() {
			object := smallest.value(place, s).(rig.JSON)
			object[name] = "@"
			before, after, _ := strings.Cut(string(encode(object)), `"@"`)
			w.wrongValues(op, place+"."+name, s.Properties[name], room, func(bad wrong) {
				bad.body = before + bad.body + after
				emit(bad)
			})
		}
	case s.Items != nil:
		refused("zeros", repeated("0", room))
		refused("empty objects", repeated("{}", room))
		refused("lists of zeros", repeated(repeated("0", 1900), room))
		if s.MaxItems > 0 {
			refused("one item too many", string(encode(smallest.list(place, s.Items, s.MaxItems+1))))
		}
		w.wrongValues(op, place, s.Items, min(room, 1<<20), func(bad wrong) {
			bad.body = "[" + bad.body + "]"
			emit(bad)
		})
	case s.Format == "date-time":
		for _, time := range extremeTimes {
			unusual(`"` + time + `"`)
		}
	case s.is("integer") || s.is("number"):
		unusual(extremeNumbers...)
	case s.is("string"):
		unusual(`"\u0000"`, `"18446744073709551615"`)
		emit(wrong{name: place + ": a long text", body: `"` + text(room) + `"`, mayPass: s.MaxLength == 0})
		if s.MaxLength > 0 {
			value, known := w.known(op, place, s.MaxLength+1)
			if long, _ := value.(string); !known || len(long) <= s.MaxLength {
				value = text(s.MaxLength + 1)
			}
			refused("one character too many", fmt.Sprintf("%q", value))
		}
	}
}

var (
	extremeTimes   = []string{"9999-12-31T23:59:59-23:59", "0000-01-01T00:00:00+23:59", "2030-01-01T00:00:00+24:00"}
	extremeNumbers = []string{"-1", "2147483648", "9223372036854775807", "18446744073709551615", "1e308"}
)
