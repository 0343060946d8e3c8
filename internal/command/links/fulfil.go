package links

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// checkFulfils refuses a link that an earlier request made, if it lacks something that this draft asks for. The caller
// would otherwise hand out an open link in the belief that it has a password or an expiry. Wanted is the draft as
// checked. Verified remembers which pairs of hash and password match.
func (s *Service) checkFulfils(
	ctx context.Context, result Result, d *Draft, wanted *link.Link, verified map[[2]string]bool,
) error {
	got, refusal := result.Link, error(errKeyReused)
	if result.Created && got.Version > 1 {
		return nil // a repeat of a request whose link has been edited since
	}
	if !result.Created {
		asked, has := fields(&wanted.Options), fields(&got.Options)
		for _, name := range slices.Sorted(maps.Keys(asked)) {
			if !bytes.Equal(asked[name], has[name]) {
				return differs(name, got)
			}
		}
		refusal = differs("password", got)
	}
	if d.Password == "" || got.PasswordHash == wanted.PasswordHash {
		return nil
	}
	pair := [2]string{got.PasswordHash, d.Password}
	same, known := verified[pair]
	if !known {
		var err error
		if same, err = s.Passwords.For(got.Workspace).Verify(ctx, got.PasswordHash, d.Password); err != nil {
			return err
		}
		verified[pair] = same
	}
	if !same {
		return refusal
	}
	return nil
}

func differs(field string, existing *link.Link) error {
	return fault.Field(fault.Conflict, field,
		"differs from that of the link %s, which has this URL already; edit the link to change it", existing.Code())
}
