package redirect

import (
	"reflect"
	"time"
)

const (
	entryBytes = 120 // of the cache's own records for one key
	zoneBytes  = 200 // of a fixed offset from UTC, which a stored time may have to itself
)

// weigh returns how many bytes of memory an entry of the cache takes.
func weigh(key string, targets []*Target) uint32 {
	return uint32(entryBytes + allocated(len(key)) + referenced(reflect.ValueOf(targets)))
}

// referenced returns the bytes that a value points to. It uses reflection so that no new option can be left out.
func referenced(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.String:
		return allocated(v.Len())
	case reflect.Pointer:
		if v.IsNil() {
			return 0
		}
		if v.Type() == reflect.TypeFor[*time.Location]() {
			return zoneBytes
		}
		return allocated(int(v.Type().Elem().Size())) + referenced(v.Elem())
	case reflect.Slice:
		bytes = allocated(v.Cap() * int(v.Type().Elem().Size()))
		for i := range v.Len() {
			bytes += referenced(v.Index(i))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			bytes += referenced(field)
		}
	}
	return bytes
}

// allocated allows for Go rounding each allocation up to one of its size classes. Even the smallest may keep 16 bytes.
func allocated(size int) int { return (size + size/8 + 15) &^ 15 }
