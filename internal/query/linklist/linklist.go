// Package linklist reads links, and what belongs to them, from the Postgres primary. It shows every answered write, and
// only ever one workspace's data.
package linklist

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/link"
	"hoplog/internal/platform/linkrow"
)

// MaxTags is the most tags that Tags returns.
const MaxTags = 1000

// Reader is safe for concurrent use.
type Reader struct {
	pool *pgxpool.Pool
	site link.Site
}

// New returns a Reader on a migrated database.
func New(pool *pgxpool.Pool, site link.Site) *Reader { return &Reader{pool: pool, site: site} }

type spelling struct {
	Code  string
	Alias bool
	Link  uint64
}

func (s spelling) Spelling() (string, bool) { return s.Code, s.Alias }

// Get returns the link that a visit to a code would reach. The domain is as a user names it.
func (r *Reader) Get(ctx context.Context, workspace uint64, domainName, code string) (*link.Link, error) {
	domain, err := r.site.Locate(domainName, code)
	if err != nil {
		return nil, err
	}
	rows, _ := r.pool.Query(ctx, `SELECT code, alias, link_id FROM codes WHERE key = $1 AND link_id IS NOT NULL`, link.Key(domain, code))
	spellings, err := pgx.CollectRows(rows, pgx.RowToStructByPos[spelling])
	if err != nil {
		return nil, fmt.Errorf("looking up a code: %w", err)
	}
	if i := link.Match(spellings, code); i >= 0 {
		found, _, err := r.PageByID(ctx, workspace, []uint64{spellings[i].Link}, nil)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return nil, link.NotFound(code)
}

// PageByID returns those of the links that exist, in the order given. A filter, if not nil, leaves more out. If the
// links take more than MaxPageBytes it returns the first of them, and reports that it has cut the rest.
func (r *Reader) PageByID(
	ctx context.Context, workspace uint64, ids []uint64, filter *Filter,
) (found []*link.Link, cut bool, err error) {
	args := pgx.NamedArgs{"workspace": workspace, "ids": ids}
	where := "links.workspace_id = @workspace"
	if filter != nil {
		s, err := r.selection(workspace, *filter)
		if err != nil {
			return nil, false, err
		}
		where, args = s.where(), s.args
		args["ids"] = ids
	}
	return r.links(ctx, `
		SELECT `+linkrow.Columns+` FROM unnest(@ids::bigint[]) WITH ORDINALITY AS asked (id, place)
		JOIN links USING (id) WHERE `+where+` ORDER BY place`, args)
}

// links plans each query for its own values, which differ too much in how many rows they match to share a plan.
func (r *Reader) links(ctx context.Context, sql string, args pgx.NamedArgs) (found []*link.Link, cut bool, err error) {
	if found, cut, err = readPage(ctx, r, scanLink, sql, pgx.QueryExecModeCacheDescribe, args); err != nil {
		return nil, false, fmt.Errorf("reading links: %w", err)
	}
	return found, cut, nil
}

func scanLink(row pgx.CollectableRow) (*link.Link, int, error) {
	l, err := linkrow.Scan(row)
	if err != nil {
		return nil, 0, err
	}
	return l, l.Size(), nil
}

// Templates returns a workspace's UTM templates, by name.
func (r *Reader) Templates(ctx context.Context, workspace uint64) ([]link.Template, error) {
	return collect[link.Template](ctx, r, `SELECT name, utm FROM utm_templates WHERE workspace_id = $1 ORDER BY name`, workspace)
}

// Tag is a label that a workspace has put on a link at some time.
type Tag struct {
	Name string `json:"name"`
}

// Tags returns a workspace's tags that contain some text, by name.
func (r *Reader) Tags(ctx context.Context, workspace uint64, text string) ([]Tag, error) {
	if err := link.CheckText("q", &text, link.MaxTag); err != nil {
		return nil, err
	}
	return collect[Tag](ctx, r, `
		SELECT name FROM tags WHERE workspace_id = $1 AND strpos(lower(name), lower($2)) > 0
		ORDER BY lower(name), name LIMIT $3`, workspace, text, MaxTags)
}

func collect[T any](ctx context.Context, r *Reader, sql string, args ...any) ([]T, error) {
	rows, _ := r.pool.Query(ctx, sql, args...)
	items, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	if err != nil {
		return nil, fmt.Errorf("listing: %w", err)
	}
	return items, nil
}
