package links

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// Form is the document that an edit patches.
type Form struct {
	Code  string   `json:"code,omitzero" doc:"Renames the link. Its earlier codes go on redirecting."`
	Codes []string `json:"codes,omitempty" doc:"All of the link's codes, to add or drop some. At most 50."`
	link.Settings
	Password    string `json:"password,omitzero" doc:"A new password. Null removes it."`
	UTMTemplate string `json:"utm_template,omitzero" doc:"The name of a saved template, which replaces the utm fields that the patch does not set."`
}

// Edit is a JSON merge patch (RFC 7396) of one link's Form.
type Edit struct {
	Ref
	Patch json.RawMessage
	// IdempotencyKey makes a repeat of this edit within a day give the link as it is by then, and change nothing.
	IdempotencyKey string
}

// Edit changes links. The error concerns the call as a whole; each link has its own in its Result.
func (s *Service) Edit(ctx context.Context, who account.Principal, edits []Edit) ([]Result, error) {
	patches, unreadable := make([]patch, len(edits)), make([]error, len(edits))
	refs := column(edits, func(e Edit) Ref { return e.Ref })
	for i, e := range edits {
		if patches[i], unreadable[i] = readPatch(e.Patch); unreadable[i] == nil {
			refs[i].once, unreadable[i] = e.idempotency(who.Workspace)
		}
	}
	passwords, err := newHashes(column(patches, func(p patch) string { return p.form.Password }))
	if err != nil {
		return nil, err
	}
	results, err := s.changeEach(ctx, who, refs, func(i int) (change, error) {
		if unreadable[i] != nil {
			return nil, unreadable[i]
		}
		return s.editor(ctx, who, &patches[i], passwords)
	})
	for i, result := range results {
		if repeated := result.Created; repeated {
			results[i] = Result{Link: result.Link, Err: s.checkRepeat(ctx, result.Link, patches[i].form.Password)}
		}
	}
	return results, err
}

// checkRepeat refuses a repeated edit whose password is not the link's, which its fingerprint cannot tell.
func (s *Service) checkRepeat(ctx context.Context, l *link.Link, password string) error {
	if password == "" {
		return nil
	}
	if l.PasswordHash != "" {
		if same, err := s.Passwords.For(l.Workspace).Verify(ctx, l.PasswordHash, password); same || err != nil {
			return err
		}
	}
	return errKeyReused
}

// patch is a merge patch, and what can be read from it without the link.
type patch struct {
	form  Form
	named map[string]bool // the fields that it sets, also to null
	// rest is the patch without its rules and variants. They may take a megabyte and are replaced whole, so they stay
	// out of the merge, which holds the lock.
	rest json.RawMessage
}

var errNotAPatch = fault.New(fault.Invalid, "the patch must be a JSON object with a link's fields")

func readPatch(raw json.RawMessage) (patch, error) {
	p := patch{named: map[string]bool{}}
	var given map[string]json.RawMessage
	if json.Unmarshal(raw, &p.form) != nil || json.Unmarshal(raw, &given) != nil || given == nil {
		return patch{}, errNotAPatch
	}
	for name := range given {
		field := strings.ToLower(name) // as encoding/json has matched it
		if p.named[field] = true; field == "rules" || field == "variants" {
			delete(given, name)
		}
	}
	p.rest = toJSON(given)
	return p, nil
}

// editor does the slow parts of an edit, hashing a password and parsing addresses, and returns the rest.
func (s *Service) editor(ctx context.Context, who account.Principal, p *patch, passwords hashes) (change, error) {
	hash, err := s.hash(ctx, who.Workspace, passwords, p.form.Password)
	var template link.UTM
	if err == nil && p.form.UTMTemplate != "" {
		template, err = s.template(ctx, who, p.form.UTMTemplate)
	}
	if err != nil {
		return nil, err
	}
	checked := map[string]string{}
	for _, d := range p.form.Destinations() {
		if href, err := s.Policy.Destination(d.Field, *d.URL); err == nil {
			checked[*d.URL] = href
		}
	}
	return func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error) {
		base := *old
		if p.form.UTMTemplate != "" {
			base.UTM = template
		}
		if p.named["password"] {
			base.PasswordHash = hash
		}
		// The link's own addresses pass too, so that one whose host has been blocked since can still be turned off.
		for _, d := range old.Destinations() {
			checked[*d.URL] = *d.URL
		}
		defer clear(checked)
		edited, err := p.applyTo(base, s.Policy.Accepting(checked))
		if err != nil {
			return nil, err
		}
		return u.edit(ctx, who, old, edited)
	}, nil
}

// applyTo returns a checked copy of a link with the patch applied.
func (p *patch) applyTo(l link.Link, policy link.Policy) (*link.Link, error) {
	var form Form
	merged, err := jsonpatch.MergePatch(toJSON(withoutLists(&l)), p.rest)
	if err != nil || json.Unmarshal(merged, &form) != nil {
		return nil, errNotAPatch
	}
	if form.Rules = slices.Clone(l.Rules); p.named["rules"] {
		form.Rules = p.form.Rules
	}
	if form.Variants = slices.Clone(l.Variants); p.named["variants"] {
		form.Variants = p.form.Variants
	}
	l.Settings = form.Settings
	return &l, cmp.Or(l.CheckWhole(), policy.Check(&l.Settings), setCodes(&l, form.Code, form.Codes))
}

// withoutLists returns a link's form without its rules and variants.
func withoutLists(l *link.Link) Form {
	form := Form{Codes: l.Codes, Settings: l.Settings}
	form.Rules, form.Variants = nil, nil
	return form
}

// setCodes gives a link its new list of codes, with the one to show, if any, in front. Those it did not have are aliases.
func setCodes(l *link.Link, shown string, codes []string) error {
	if shown != "" {
		respelled := func(code string) bool { return strings.EqualFold(code, shown) && !slices.Contains(codes, shown) }
		rest := slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return code == shown || respelled(code) })
		codes = append([]string{shown}, rest...)
	}
	if len(codes) == 0 || len(codes) > link.MaxCodes {
		return fault.Field(fault.Invalid, "codes", "needs 1 to %d codes", link.MaxCodes)
	}
	var aliases []string
	for _, code := range codes {
		isNew := !slices.Contains(l.Codes, code)
		field := "codes"
		if code == shown {
			field = "code"
		}
		if err := link.CheckAlias(field, code); isNew && err != nil {
			return err
		}
		if isNew || l.IsAlias(code) {
			aliases = append(aliases, code)
		}
	}
	l.Codes, l.Aliases = codes, aliases
	return checkOwnCodes(l)
}

// edit stores a new version of a link, with an entry in its history. A patch that changes nothing is no new version.
func (u *unit) edit(ctx context.Context, who account.Principal, old, edited *link.Link) (*link.Link, error) {
	changes := diff(old, edited)
	if len(changes) == 0 {
		return old, nil
	}
	u.wantHostsOf(edited)
	if err := u.load(ctx, appendRivalKeys(nil, edited.Domain, edited.Codes)...); err != nil {
		return nil, err
	}
	if _, err := u.checkCodes(ctx, edited); err != nil {
		return nil, err
	}
	sameURL := func(a, b link.Destination) bool { return *a.URL == *b.URL }
	if !slices.Equal(old.Codes, edited.Codes) || !slices.EqualFunc(old.Destinations(), edited.Destinations(), sameURL) {
		if err := u.checkLoops(ctx, edited); err != nil {
			return nil, err
		}
	}
	return u.revise(who.Name, old, edited, changes)
}
