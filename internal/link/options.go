package link

import (
	"bytes"
	"encoding/json"
)

// ParseOptions reads the stored form of a link's options. It fails on an option that this release does not know, which
// a later release has written and which may be a protection. Such a link must be neither served nor stored again
// without it. The options that are known are returned all the same.
func ParseOptions(stored []byte) (Options, error) {
	var options Options
	if stored == nil {
		return options, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&options)
	return options, err
}
