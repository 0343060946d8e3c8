package links

import (
	"cmp"
	"context"
	"slices"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// codeRow is a row of the codes table.
type codeRow struct {
	link.Code
	key       string
	workspace uint64
	link      uint64 // 0 once no link has the code
	stored    bool
	dirty     bool
}

// Spelling is for link.Match.
func (r *codeRow) Spelling() (string, bool) { return r.Text, r.Alias }

// appendRivalKeys appends the keys that must be loaded before the codes can be checked.
func appendRivalKeys(keys []string, domain string, codes []string) []string {
	for _, code := range codes {
		keys = link.AppendRivalKeys(keys, domain, code)
	}
	return keys
}

// rival returns the first row that passes a test among those that a code could conflict with, or nil.
func (u *unit) rival(domain, code string, test func(*codeRow) bool) *codeRow {
	for _, key := range link.AppendRivalKeys(make([]string, 0, 3), domain, code) {
		if i := slices.IndexFunc(u.codes[key], test); i >= 0 {
			return u.codes[key][i]
		}
	}
	return nil
}

// obstacle returns the row that keeps a link from having a code that a person has asked for, or nil. A code that was
// given up stays with its workspace.
func (u *unit) obstacle(l *link.Link, code string) *codeRow {
	wanted := l.CodeOf(code)
	stored := wanted // as assign would leave it
	for _, row := range u.codes[link.Key(l.Domain, code)] {
		if row.Text == code && row.link != 0 && row.link == l.ID {
			return nil // it has the code, even if the first release has let another workspace take one beside it
		}
		stored.Alias = stored.Alias || row.Text == code && row.Alias
	}
	return u.rival(l.Domain, code, func(row *codeRow) bool {
		if row.workspace != l.Workspace {
			return link.Conflict(row.Code, stored, false)
		}
		return row.link != 0 && row.link != l.ID && link.Conflict(row.Code, wanted, true)
	})
}

// checkCodes refuses a link whose codes are not all free. It also returns the workspace's own link that is in the way.
// The codes' rival keys must be loaded.
func (u *unit) checkCodes(ctx context.Context, l *link.Link) (holder *link.Link, err error) {
	for _, code := range l.Codes {
		if row := u.obstacle(l, code); row != nil {
			if row.workspace == l.Workspace {
				holder, err = u.link(ctx, row.link)
			}
			return holder, cmp.Or(err, Taken(u.site, l.Domain, code))
		}
		if u.crowded(l.Domain, code) {
			return nil, fault.Field(fault.Invalid, "code", "%q differs only in letter case or final punctuation from %d "+
				"other codes, which is the most", code, link.MaxSpellings)
		}
	}
	return nil, nil
}

// crowded reports whether a code would be one too many for its key.
func (u *unit) crowded(domain, code string) bool {
	rows := u.codes[link.Key(domain, code)]
	return len(rows) >= link.MaxSpellings && !slices.ContainsFunc(rows, func(row *codeRow) bool { return row.Text == code })
}

// Taken is the refusal of a code that conflicts with another.
func Taken(site link.Site, domain, code string) error {
	return fault.Field(fault.Conflict, "code", "%q is already taken on %s", code, site.DomainName(domain))
}

// neverUsed reports whether a generated code is free. Unlike a chosen one, it is never issued again.
func (u *unit) neverUsed(domain, code string) bool {
	conflicts := func(row *codeRow) bool { return link.Conflict(row.Code, link.Code{Text: code}, false) }
	return !link.Reserved(code) && !u.crowded(domain, code) && u.rival(domain, code, conflicts) == nil
}

func (u *unit) claimCodes(l *link.Link) {
	for _, code := range l.Codes {
		u.assign(l, code, l.ID)
	}
}

func (u *unit) releaseCodes(l *link.Link) {
	for _, code := range l.Codes {
		u.assign(l, code, 0)
	}
}

func (u *unit) assign(l *link.Link, code string, holder uint64) {
	key := link.Key(l.Domain, code)
	i := slices.IndexFunc(u.codes[key], func(row *codeRow) bool { return row.Text == code })
	if i < 0 {
		i = len(u.codes[key])
		u.codes[key] = append(u.codes[key], &codeRow{Code: link.Code{Text: code}, key: key, workspace: l.Workspace})
	}
	row := u.codes[key][i]
	// An alias stays one, or another workspace could take its other spellings.
	row.link, row.Alias = holder, row.Alias || l.IsAlias(code)
	if !row.dirty {
		row.dirty = true
		u.dirtyCodes, u.changedKeys = append(u.dirtyCodes, row), append(u.changedKeys, key)
	}
}

func keysOf(l *link.Link) []string {
	return column(l.Codes, func(code string) string { return link.Key(l.Domain, code) })
}

// checkOwnCodes refuses a list of codes that is too long, or in which one code hides another.
func checkOwnCodes(l *link.Link) error {
	if len(l.Codes) > link.MaxCodes {
		return fault.Field(fault.Invalid, "codes", "has more than %d items", link.MaxCodes)
	}
	for i, code := range l.Codes {
		for _, earlier := range l.Codes[:i] {
			if link.Conflict(l.CodeOf(earlier), l.CodeOf(code), true) {
				return fault.Field(fault.Invalid, "codes", "has both %q and %q, which are one code", earlier, code)
			}
		}
	}
	return nil
}
