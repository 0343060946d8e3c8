package imports

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"hoplog/internal/command/imports/source"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/archive"
	"hoplog/internal/platform/password"
)

// row is a row of the file, made into a link or refused.
type row struct {
	line  int
	place string
	link  link.Link
	notes []string
	err   error

	isDomain       bool // it restores a domain, and has no link
	onUnmadeDomain bool
}

func (im *Import) convert(ctx context.Context, from *source.Row) row {
	r := row{line: from.Line, place: from.Place, err: from.Err}
	switch {
	case r.err != nil:
	case from.Native != nil:
		r.err = im.fromArchive(ctx, &r, from.Native)
	default:
		r.link.URL = from.Cells[source.URL]
		r.setLabels(from)
		r.err = cmp.Or(im.setCodes(&r, from), im.setDates(&r, from), r.setCounts(from), r.setState(from))
	}
	if source.IsNever(r.link.CreatedAt) {
		r.link.CreatedAt = time.Time{}
		r.notes = append(r.notes, "the creation date is in the year 9999, so the time of the import is used")
	}
	return r
}

func (r *row) setLabels(from *source.Row) {
	l := &r.link
	l.Title, l.Tags = source.Text(from.Cells[source.Title]), source.List(from.Cells[source.Tags])
	if utf8.RuneCountInString(l.Title) > link.MaxTitle {
		l.Title = string([]rune(l.Title)[:link.MaxTitle])
		r.notes = append(r.notes, fmt.Sprintf("the title is cut to %d characters", link.MaxTitle))
	}
}

// setCodes gives the link every code that the row names. The one that a person chose comes first, and is shown.
func (im *Import) setCodes(r *row, from *source.Row) error {
	hosts := []string{from.Cells[source.Domain]}
	for _, field := range []source.Field{source.Code, source.OtherLinks, source.ShortLink} {
		cells := []string{from.Cells[field]}
		if field == source.OtherLinks {
			cells = source.List(cells[0])
		}
		for _, cell := range cells[:min(len(cells), link.MaxCodes+1)] {
			if source.Placeholder(cell) {
				continue
			}
			host, code := "", strings.TrimPrefix(cell, "/")
			if field != source.Code || strings.Contains(cell, "://") {
				host, code = splitShortLink(cell)
			}
			if code == "" {
				return from.Invalid(field, "has no code; a domain's own address is set as its root_url")
			}
			if hosts = append(hosts, host); !slices.Contains(r.link.Codes, code) {
				r.link.Codes = append(r.link.Codes, code)
			}
		}
	}
	return im.domains.place(r, hosts...)
}

// splitShortLink takes an address with or without its scheme, or a code alone.
func splitShortLink(address string) (host, code string) {
	if !strings.Contains(address, "://") {
		if first, _, _ := strings.Cut(address, "/"); !strings.ContainsAny(first, ".:") {
			return "", strings.TrimPrefix(address, "/")
		}
		address = "https://" + address
	}
	host, code = link.Split(address)
	if decoded, err := url.PathUnescape(code); err == nil {
		code = decoded
	}
	return host, strings.TrimSuffix(code, "/")
}

// setDates drops an expiry that never comes. A start that never comes is kept, so that the link stays closed.
func (im *Import) setDates(r *row, from *source.Row) error {
	created, createdErr := im.dates.Read(from, source.Created)
	starts, startsErr := im.dates.Read(from, source.Starts)
	expires, expiresErr := im.dates.Read(from, source.Expires)
	if source.IsNever(expires) {
		expires = time.Time{}
		r.notes = append(r.notes, "the expiry is in the year 9999, so the link never expires")
	}
	r.link.CreatedAt, r.link.StartsAt, r.link.ExpiresAt = created, optional(starts), optional(expires)
	return cmp.Or(createdErr, startsErr, expiresErr)
}

func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t)
}

func (r *row) setCounts(from *source.Row) error {
	clicks, clicksErr := from.Count(source.Clicks)
	earlier, earlierErr := from.Count(source.ImportedClicks)
	limit, limitErr := from.Count(source.MaxClicks)
	r.link.ImportedClicks = uint64(clicks + earlier)
	if limit > 0 {
		r.link.MaxClicks, r.link.CapSpent = new(limit), min(clicks+earlier, limit)
	}
	return cmp.Or(clicksErr, earlierErr, limitErr)
}

func (r *row) setState(from *source.Row) error {
	l := &r.link
	var archivedErr, disabledErr error
	l.Archived, archivedErr = from.Flag(source.Archived)
	l.Disabled, disabledErr = from.Flag(source.Disabled)
	switch source.Word(from.Cells[source.Status]) {
	case "archived", "hidden":
		l.Archived = true
	case "disabled", "inactive", "deactivated", "paused", "blocked", "banned", "deleted", "expired":
		l.Disabled = true
	}
	// The cell is a yes, a password or another product's hash; there is no telling which.
	if protected, err := from.Flag(source.Password); protected || err != nil {
		l.Disabled = true
		r.notes = append(r.notes, "disabled, because it had a password: set a new one, then enable it")
	}
	return cmp.Or(archivedErr, disabledErr)
}

func (im *Import) fromArchive(ctx context.Context, r *row, line []byte) error {
	var exported archive.Link
	err := json.Unmarshal(line, &exported)
	switch {
	case exported.Version > archive.Version:
		return fault.New(fault.Invalid, "the row was exported by a newer Hoplog: upgrade this one first")
	case err != nil:
		return notAnExport(err)
	case exported.Kind == archive.KindDomain:
		return im.fromArchivedDomain(ctx, r, line)
	case exported.Kind != archive.KindLink:
		return fault.Field(fault.Invalid, "kind", "must be %s or %s", archive.KindLink, archive.KindDomain)
	case exported.PasswordHash != "" && !password.Valid(exported.PasswordHash):
		return fault.Field(fault.Invalid, "password_hash", "is not a hash that Hoplog has made")
	case max(exported.Clicks, exported.ImportedClicks) > source.MaxCount || exported.CapSpent < 0:
		return fault.Field(fault.Invalid, "clicks", "must be from 0 to %d", int64(source.MaxCount))
	}
	r.link = link.Link{
		Codes:          exported.Codes,
		Aliases:        slices.DeleteFunc(slices.Clone(exported.Codes), func(code string) bool { return !slices.Contains(exported.Aliases, code) }),
		Settings:       exported.Settings,
		PasswordHash:   exported.PasswordHash,
		ImportedClicks: exported.ImportedClicks + exported.Clicks,
		CapSpent:       exported.CapSpent,
		CreatedAt:      exported.CreatedAt,
		CreatedBy:      exported.CreatedBy,
	}
	return im.domains.place(r, exported.Domain)
}

func (im *Import) fromArchivedDomain(ctx context.Context, r *row, line []byte) error {
	var exported archive.Domain
	if err := json.Unmarshal(line, &exported); err != nil {
		return notAnExport(err)
	}
	note, err := im.restoreDomain(ctx, exported)
	if r.isDomain = err == nil; note != "" {
		r.notes = append(r.notes, note)
	}
	return err
}

func notAnExport(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fault.Field(fault.Invalid, name, "has a value of the wrong type")
	}
	return fault.New(fault.Invalid, "the row is damaged: %.200s", err)
}
