package links

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// Ref names a link as an API client does.
type Ref struct {
	Code    string `json:"code"`
	Domain  string `json:"domain,omitzero" doc:"The main host by default."`
	IfMatch string `json:"if_match,omitzero" doc:"An ETag. If the link has changed since, nothing is done."`
}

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
}

// Edit changes links. The error concerns the call as a whole; each link has its own in its Result.
func (s *Service) Edit(ctx context.Context, who account.Principal, edits []Edit) ([]Result, error) {
	refs := column(edits, func(e Edit) Ref { return e.Ref })
	return s.changeEach(ctx, who, refs, func(i int) (change, error) { return s.editor(ctx, who, edits[i].Patch) })
}

// Delete removes links. Their codes stay with the workspace. Each Result has the link as it was.
func (s *Service) Delete(ctx context.Context, who account.Principal, refs []Ref) ([]Result, error) {
	return s.changeEach(ctx, who, refs, func(int) (change, error) { return deleteLink, nil })
}

func deleteLink(_ context.Context, u *unit, old *link.Link) (*link.Link, error) {
	u.replace(old, nil)
	return old, nil
}

// change acts on a link whose keys are loaded, and returns the link to answer with.
type change func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error)

// changeEach prepares each change before it takes the lock, since hashing a password is slow.
func (s *Service) changeEach(ctx context.Context, who account.Principal, refs []Ref, prepare func(int) (change, error)) ([]Result, error) {
	if err := checkBatch(len(refs)); err != nil {
		return nil, err
	}
	results, changes, domains := make([]Result, len(refs)), make([]change, len(refs)), make([]string, len(refs))
	var keys []string
	for i, ref := range refs {
		var err error
		if domains[i], err = s.Site.Locate(ref.Domain, ref.Code); err == nil {
			keys = append(keys, link.Key(domains[i], ref.Code))
			changes[i], err = prepare(i)
		}
		if results[i].Err = err; err != nil && !isRefusal(err) {
			return nil, err
		}
	}
	err := s.write(ctx, func(ctx context.Context, u *unit) error {
		if err := u.load(ctx, keys...); err != nil {
			return err
		}
		for i, ref := range refs {
			result := &results[i]
			if result.Err != nil {
				continue
			}
			switch old := u.find(domains[i], ref.Code); {
			case old == nil || old.Workspace != who.Workspace:
				result.Err = link.NotFound(ref.Code)
			case !matches(ref.IfMatch, old):
				result.Err = fault.New(fault.Stale, "someone has changed the link since you read it")
			default:
				if result.Err = u.load(ctx, keysOf(old)...); result.Err == nil {
					result.Link, result.Err = changes[i](ctx, u, old)
				}
			}
			if result.Err != nil && !isRefusal(result.Err) {
				return result.Err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// matches also accepts the weak form of the ETag, which is what a compressing proxy passes on.
func matches(ifMatch string, l *link.Link) bool {
	return ifMatch == "" || strings.TrimSpace(ifMatch) == "*" || strings.Contains(ifMatch, l.ETag())
}

func (s *Service) editor(ctx context.Context, who account.Principal, patch json.RawMessage) (change, error) {
	var extras struct {
		Password    json.RawMessage `json:"password"`
		UTMTemplate string          `json:"utm_template"`
	}
	var text string
	if json.Unmarshal(patch, &extras) != nil || (extras.Password != nil && json.Unmarshal(extras.Password, &text) != nil) {
		return nil, errNotAPatch
	}
	hash, err := s.hashPassword(ctx, text)
	var template link.UTM
	if err == nil && extras.UTMTemplate != "" {
		template, err = s.template(ctx, who, extras.UTMTemplate)
	}
	return func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error) {
		if err := old.CheckWhole(); err != nil {
			return nil, err
		}
		base := *old
		if extras.UTMTemplate != "" {
			base.UTM = template
		}
		if extras.Password != nil {
			base.PasswordHash = hash
		}
		edited, err := s.patched(base, patch)
		if err != nil {
			return nil, err
		}
		return u.edit(ctx, who, old, edited)
	}, err
}

var errNotAPatch = fault.New(fault.Invalid, "the patch must be a JSON object with a link's fields")

// patched returns a checked copy of a link with a patch applied.
func (s *Service) patched(l link.Link, patch json.RawMessage) (*link.Link, error) {
	var form Form
	merged, err := jsonpatch.MergePatch(toJSON(Form{Codes: l.Codes, Settings: l.Settings}), patch)
	if err != nil || json.Unmarshal(merged, &form) != nil {
		return nil, errNotAPatch
	}
	l.Settings = form.Settings
	return &l, cmp.Or(s.Policy.Check(&l.Settings), setCodes(&l, form.Code, form.Codes))
}

// setCodes gives a link its new list of codes, with the one to show, if any, in front. Those it did not have are aliases.
func setCodes(l *link.Link, shown string, codes []string) error {
	if shown != "" {
		respelled := func(code string) bool { return strings.EqualFold(code, shown) && !slices.Contains(codes, shown) }
		rest := slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return code == shown || respelled(code) })
		codes = append([]string{shown}, rest...)
	}
	if len(codes) == 0 {
		return fault.Field(fault.Invalid, "codes", "needs at least one code")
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
	u.wantHosts(edited)
	if err := u.load(ctx, keysOf(edited)...); err != nil {
		return nil, err
	}
	if _, err := u.checkCodes(edited); err != nil {
		return nil, err
	}
	if err := u.checkLoops(ctx, edited); err != nil {
		return nil, err
	}
	edited.Version, edited.UpdatedAt = old.Version+1, u.now
	u.replace(old, edited)
	u.edits = append(u.edits, edit{edited.ID, link.Edit{Version: edited.Version, At: u.now, Actor: who.Name, Changes: changes}})
	return edited, nil
}

// edit is a row of the link_edits table.
type edit struct {
	Link uint64 `json:"link_id"`
	link.Edit
}

func diff(old, edited *link.Link) map[string]link.Change {
	var from, to map[string]any
	_ = json.Unmarshal(toJSON(Form{Codes: old.Codes, Settings: old.Settings}), &from)
	_ = json.Unmarshal(toJSON(Form{Codes: edited.Codes, Settings: edited.Settings}), &to)
	changes := map[string]link.Change{}
	for _, side := range []map[string]any{from, to} {
		for field := range side {
			if !reflect.DeepEqual(from[field], to[field]) {
				changes[field] = link.Change{From: from[field], To: to[field]}
			}
		}
	}
	if old.PasswordHash != edited.PasswordHash {
		changes["password"] = link.Change{From: old.PasswordHash != "", To: edited.PasswordHash != ""}
	}
	return changes
}
