package link

import (
	"bytes"
	"encoding/json"

	"hoplog/internal/fault"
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

// CheckWhole refuses a link that could be read only in part. Such a link can be shown and deleted, but to store or copy
// it would drop the option that is missing.
func (l *Link) CheckWhole() error {
	if l.Partial {
		return fault.New(fault.Conflict, "the link %s has a setting that only a later release of Hoplog knows; "+
			"try again when the upgrade is complete", l.Code())
	}
	return nil
}
