package links

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"hoplog/internal/link"
	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/linkrow"
)

// separator joins a list, because an array cannot hold arrays of different lengths. No code, tag or term contains a
// control character.
const separator = "\x1f"

const linkRows = `
	SELECT id, workspace_id, imported_clicks, created_at, updated_at, version, archived, domain,
	       string_to_array(codes, E'\x1f') AS codes, string_to_array(aliases, E'\x1f') AS aliases, url, title,
	       string_to_array(tags, E'\x1f') AS tags, nullif(options, '{}')::jsonb AS options, password_hash, created_by,
	       array_to_tsvector(string_to_array(terms, E'\x1f')) AS terms
	FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::timestamptz[], $5::timestamptz[], $6::integer[],
	            $7::boolean[], $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[],
	            $15::text[], $16::text[], $17::text[])
	AS given (id, workspace_id, imported_clicks, created_at, updated_at, version, archived, domain, codes, aliases, url,
	          title, tags, options, password_hash, created_by, terms)`

const updateLinks = `
	UPDATE links SET updated_at = edited.updated_at, version = edited.version, archived = edited.archived,
		domain = edited.domain, codes = edited.codes, aliases = edited.aliases, url = edited.url, title = edited.title,
		tags = edited.tags, options = edited.options, password_hash = edited.password_hash, terms = edited.terms
	FROM (` + linkRows + `) AS edited WHERE links.id = edited.id`

const codeRows = `
	unnest($1::bigint[], $2::bigint[], $3::boolean[], $4::text[], $5::text[]) AS given (workspace_id, link_id, alias, key, code)`

// commit writes what the unit has changed, and publishes it in the feed.
func (u *unit) commit(ctx context.Context) error {
	if len(u.changedKeys) == 0 {
		u.batch.Queue(`COMMIT`)
		return u.flush(ctx)
	}
	ids := column(u.created, func(l *link.Link) uint64 { return l.ID })
	var edited []*link.Link
	var deleted []uint64
	for id := range u.changed {
		ids = append(ids, id)
		if l := u.links[id]; l != nil {
			edited = append(edited, l)
		} else {
			deleted = append(deleted, id)
		}
	}
	u.storeLinks(`INSERT INTO links `+linkRows, u.created)
	u.storeLinks(updateLinks, edited)
	if len(u.edits) > 0 {
		u.batch.Queue(`INSERT INTO link_edits SELECT * FROM json_populate_recordset(NULL::link_edits, $1::text::json)`,
			string(toJSON(u.edits)))
	}
	if len(deleted) > 0 {
		u.batch.Queue(`WITH caps AS (DELETE FROM link_caps WHERE link_id = ANY($1)) DELETE FROM links WHERE id = ANY($1)`,
			deleted)
	}
	u.storeCodes(false, `INSERT INTO codes SELECT * FROM `+codeRows)
	u.storeCodes(true, `
		UPDATE codes SET link_id = nullif(given.link_id, 0), alias = given.alias FROM `+codeRows+`
		WHERE codes.key = given.key AND codes.code = given.code`)
	feed.Commit(u.batch, u.changedKeys, ids, &u.seq)
	return u.flush(ctx)
}

func (u *unit) storeLinks(sql string, links []*link.Link) {
	if len(links) == 0 {
		return
	}
	text := func(field func(*link.Link) string) []string { return column(links, field) }
	list := func(field func(*link.Link) []string) []string {
		return text(func(l *link.Link) string { return strings.Join(field(l), separator) })
	}
	u.batch.Queue(sql,
		column(links, func(l *link.Link) int64 { return int64(l.ID) }),
		column(links, func(l *link.Link) int64 { return int64(l.Workspace) }),
		column(links, func(l *link.Link) int64 { return int64(l.ImportedClicks) }),
		column(links, func(l *link.Link) time.Time { return l.CreatedAt }),
		column(links, func(l *link.Link) time.Time { return l.UpdatedAt }),
		column(links, func(l *link.Link) int32 { return int32(l.Version) }),
		column(links, func(l *link.Link) bool { return l.Archived }),
		text(func(l *link.Link) string { return l.Domain }),
		list(func(l *link.Link) []string { return l.Codes }),
		list(func(l *link.Link) []string { return l.Aliases }),
		text(func(l *link.Link) string { return l.URL }),
		text(func(l *link.Link) string { return l.Title }),
		list(func(l *link.Link) []string { return l.Tags }),
		text(func(l *link.Link) string { return string(toJSON(&l.Options)) }),
		text(func(l *link.Link) string { return l.PasswordHash }),
		text(func(l *link.Link) string { return l.CreatedBy }),
		list(linkrow.Terms))
	u.storeTags(links)
}

func (u *unit) storeTags(links []*link.Link) {
	var workspaces []int64
	var names []string
	for _, l := range links {
		for _, tag := range l.Tags {
			workspaces, names = append(workspaces, int64(l.Workspace)), append(names, tag)
		}
	}
	if len(names) > 0 {
		u.batch.Queue(`INSERT INTO tags SELECT DISTINCT * FROM unnest($1::bigint[], $2::text[]) ON CONFLICT DO NOTHING`,
			workspaces, names)
	}
}

// storeCodes writes those changed codes that have a row already, or those that have none.
func (u *unit) storeCodes(stored bool, sql string) {
	var rows []*codeRow
	for _, row := range u.dirtyCodes {
		if row.stored == stored && (stored || row.link != 0) {
			rows = append(rows, row)
		}
	}
	if len(rows) > 0 {
		u.batch.Queue(sql,
			column(rows, func(r *codeRow) int64 { return int64(r.workspace) }),
			column(rows, func(r *codeRow) int64 { return int64(r.link) }),
			column(rows, func(r *codeRow) bool { return r.Alias }),
			column(rows, func(r *codeRow) string { return r.key }),
			column(rows, func(r *codeRow) string { return r.Text }))
	}
}

func column[R, V any](rows []R, field func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

// toJSON encodes one of this package's own values, none of which can fail to encode once it has been checked.
func toJSON(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
