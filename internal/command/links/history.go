package links

import (
	"bytes"
	"encoding/json"
	"reflect"

	"hoplog/internal/link"
)

// revise stores a checked link as the next version of an old one.
func (u *unit) revise(actor string, old, edited *link.Link, changes map[string]link.Change) (*link.Link, error) {
	if err := old.CheckWhole(); err != nil {
		return nil, err
	}
	edited.Version, edited.UpdatedAt = old.Version+1, u.now
	u.replace(old, edited)
	u.edits = append(u.edits, edit{edited.ID, link.Edit{Version: edited.Version, At: u.now, Actor: actor, Changes: changes}})
	return edited, nil
}

// edit is a row of the link_edits table.
type edit struct {
	Link uint64 `json:"link_id"`
	link.Edit
}

// fields returns the JSON of each field that a value does not omit.
func fields(value any) (byName map[string]json.RawMessage) {
	_ = json.Unmarshal(toJSON(value), &byName)
	return byName
}

func diff(old, edited *link.Link) map[string]link.Change {
	from, to := fields(withoutLists(old)), fields(withoutLists(edited))
	changes := map[string]link.Change{}
	for _, side := range []map[string]json.RawMessage{from, to} {
		for field := range side {
			if !bytes.Equal(from[field], to[field]) {
				changes[field] = link.Change{From: from[field], To: to[field]}
			}
		}
	}
	diffList(changes, "rules", old.Rules, edited.Rules)
	diffList(changes, "variants", old.Variants, edited.Variants)
	if old.PasswordHash != edited.PasswordHash {
		changes["password"] = link.Change{From: old.PasswordHash != "", To: edited.PasswordHash != ""}
	}
	return changes
}

func diffList[T any](changes map[string]link.Change, field string, old, edited []T) {
	if reflect.DeepEqual(old, edited) {
		return
	}
	encode := func(list []T) (text json.RawMessage) {
		if len(list) > 0 {
			text = toJSON(list)
		}
		return text
	}
	// Lists that differ in memory may still be stored alike, as an empty one and none are.
	if from, to := encode(old), encode(edited); !bytes.Equal(from, to) {
		changes[field] = link.Change{From: from, To: to}
	}
}
