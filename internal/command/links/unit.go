package links

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/link"
	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/linkrow"
)

// unit is one write transaction. It reads the rows that it needs into maps, is changed there, and writes the outcome
// at commit. Reads are queued by the want methods and sent together by flush, so a group of creates takes two round
// trips.
type unit struct {
	conn  *pgxpool.Conn
	site  link.Site
	batch *pgx.Batch

	now    time.Time
	seq    int64
	nextID uint64

	codes      map[string][]*codeRow // by look-up key
	links      map[uint64]*link.Link // nil for one that does not exist
	hosts      map[string]hostRow
	workspaces map[uint64]workspaceRow

	share  int            // the weight that each workspace may start
	weight int            // of all that the unit has done
	spent  map[uint64]int // the part of that which each workspace's items took

	created     []*link.Link
	changed     map[uint64]bool // edited or deleted
	changedKeys []string
	dirtyCodes  []*codeRow
	edits       []edit
}

// hostRow says what a host name is to us. The zero value is a stranger's.
type hostRow struct {
	workspace uint64 // whose live domain it is
	main      bool   // it is, or once was, the name of the main host
}

// workspaceRow is what a write needs to know of its workspace. The zero value is that of a deleted one.
type workspaceRow struct {
	enabled  bool
	webhooks int // that get a copy of each link written
}

func begin(conn *pgxpool.Conn, site link.Site, share int) *unit {
	u := &unit{
		conn: conn, site: site, share: share, batch: &pgx.Batch{},
		codes: map[string][]*codeRow{}, links: map[uint64]*link.Link{}, hosts: map[string]hostRow{},
		workspaces: map[uint64]workspaceRow{}, spent: map[uint64]int{}, changed: map[uint64]bool{},
	}
	feed.Begin(u.batch)
	u.batch.Queue(`SELECT clock_timestamp(), (SELECT max(seq) FROM changes), (SELECT coalesce(max(id), 0) + 1 FROM links)`).
		QueryRow(func(row pgx.Row) error {
			err := row.Scan(&u.now, &u.seq, &u.nextID)
			// Ids follow the clock, so that a link made after a restore does not inherit the clicks of one that was lost.
			u.now, u.nextID = u.now.UTC(), max(u.nextID, uint64(u.now.UnixMicro()))
			return err
		})
	return u
}

func (u *unit) flush(ctx context.Context) error {
	batch := u.batch
	if batch.Len() == 0 {
		return nil
	}
	u.batch, u.weight = &pgx.Batch{}, u.weight+roundTripWeight
	if err := u.conn.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("writing links: %w", err)
	}
	return nil
}

// want queues a query for those keys that a map lacks, and enters them as absent until the rows say otherwise.
func want[K comparable, V any](u *unit, known map[K]V, keys []K, sql string, each func(pgx.Rows) error) {
	var missing []K
	for _, key := range keys {
		if _, ok := known[key]; !ok {
			known[key] = *new(V)
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 {
		return
	}
	u.weight += keyWeight * len(missing)
	u.batch.Queue(sql, missing).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := each(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

func (u *unit) wantCodes(keys ...string) {
	want(u, u.codes, keys, `SELECT key, code, alias, workspace_id, coalesce(link_id, 0) FROM codes WHERE key = ANY($1)`,
		func(rows pgx.Rows) error {
			row := &codeRow{stored: true}
			err := rows.Scan(&row.key, &row.Text, &row.Alias, &row.workspace, &row.link)
			u.codes[row.key], u.weight = append(u.codes[row.key], row), u.weight+keyWeight
			return err
		})
}

// linksThatFit reads links in the order of the ids, and stops after the one with which their text passes a size. Only
// a recursive query stops without unpacking the rest, each of which may take a megabyte.
const linksThatFit = `
	WITH RECURSIVE read (count, bytes) AS (
		SELECT 1, 0 -- bytes is the size of the links before the last
		UNION ALL
		SELECT count + 1, bytes + coalesce((
			SELECT octet_length(concat(url, title, tags, codes, options)) FROM links WHERE id = ($1::bigint[])[count]), 0)
		FROM read WHERE count < cardinality($1) AND bytes < $2
	)
	SELECT ` + linkrow.Columns + ` FROM links WHERE id = ANY(($1)[:(SELECT max(count) FROM read WHERE bytes < $2)])`

// prefetchLinks reads as many of the links as one transaction can use, and always the first that is not yet loaded.
func (u *unit) prefetchLinks(ctx context.Context, ids ...uint64) error {
	ids = slices.DeleteFunc(slices.Compact(slices.Clone(ids)), func(id uint64) bool {
		_, loaded := u.links[id]
		return loaded
	})
	if len(ids) > 0 {
		u.links[ids[0]] = nil
		u.batch.Queue(linksThatFit, ids, u.share).Query(func(rows pgx.Rows) error {
			links, err := pgx.CollectRows(rows, linkrow.Scan)
			for _, l := range links {
				u.links[l.ID] = l
			}
			return err
		})
		return u.flush(ctx)
	}
	return nil
}

// link returns a link, or nil if there is none with the id.
func (u *unit) link(ctx context.Context, id uint64) (*link.Link, error) {
	if err := u.prefetchLinks(ctx, id); err != nil || u.links[id] == nil {
		return nil, err
	}
	u.weight += u.links[id].Size()
	return u.links[id], nil
}

func (u *unit) wantHosts(names ...string) {
	want(u, u.hosts, names, `
		SELECT host, workspace_id, false FROM domains WHERE host = ANY($1)
		UNION ALL SELECT host, 0, true FROM main_hosts WHERE host = ANY($1)`,
		func(rows pgx.Rows) error {
			var name string
			var row hostRow
			err := rows.Scan(&name, &row.workspace, &row.main)
			other := u.hosts[name] // a name has both rows while its domain is merged into the main host
			u.hosts[name] = hostRow{max(row.workspace, other.workspace), row.main || other.main}
			return err
		})
}

func (u *unit) wantWorkspaces(ids ...uint64) {
	want(u, u.workspaces, ids, `
		SELECT id, disabled_at IS NULL, (
			SELECT count(*) FROM webhooks
			WHERE workspace_id = workspaces.id AND enabled AND events && '{link.created,link.updated,link.deleted}')
		FROM workspaces WHERE id = ANY($1)`,
		func(rows pgx.Rows) error {
			var id uint64
			var row workspaceRow
			err := rows.Scan(&id, &row.enabled, &row.webhooks)
			u.workspaces[id] = row
			return err
		})
}

// load reads the codes of some keys, and prefetches the links that hold them.
func (u *unit) load(ctx context.Context, keys ...string) error {
	u.wantCodes(keys...)
	if err := u.flush(ctx); err != nil {
		return err
	}
	var ids []uint64
	for _, key := range keys {
		for _, row := range u.codes[key] {
			if row.link != 0 {
				ids = append(ids, row.link)
			}
		}
	}
	return u.prefetchLinks(ctx, ids...)
}

// match returns the code that a visit would reach, or nil. Its key must be loaded.
func (u *unit) match(domain, code string) *codeRow {
	rows := slices.DeleteFunc(slices.Clone(u.codes[link.Key(domain, code)]), func(row *codeRow) bool { return row.link == 0 })
	if i := link.Match(rows, code); i >= 0 {
		return rows[i]
	}
	return nil
}

// find returns the link that a visit to a code would reach, or nil. The code's key must be loaded.
func (u *unit) find(ctx context.Context, domain, code string) (*link.Link, error) {
	if row := u.match(domain, code); row != nil {
		return u.link(ctx, row.link)
	}
	return nil, nil
}

// findOwn is find for the links of one workspace.
func (u *unit) findOwn(ctx context.Context, workspace uint64, domain, code string) (*link.Link, error) {
	if row := u.match(domain, code); row != nil && row.workspace == workspace {
		return u.link(ctx, row.link)
	}
	return nil, nil
}

func (u *unit) create(l *link.Link) {
	l.ID, l.Version = u.nextID, 1
	u.nextID++
	if l.CreatedAt.IsZero() {
		l.CreatedAt = u.now
	}
	if l.UpdatedAt.IsZero() {
		l.UpdatedAt = u.now
	}
	if l.CapSpent > 0 {
		u.batch.Queue(`INSERT INTO link_caps (link_id, spent) VALUES ($1, $2)`, l.ID, l.CapSpent)
	}
	u.links[l.ID] = l
	u.created = append(u.created, l)
	u.claimCodes(l)
	u.weighWrite(l)
}

// replace puts a new version in a link's place. Nil deletes it.
func (u *unit) replace(old, edited *link.Link) {
	u.releaseCodes(old)
	if edited != nil {
		u.claimCodes(edited)
	}
	u.links[old.ID], u.changed[old.ID] = edited, true
	u.weighWrite(cmp.Or(edited, old))
}
