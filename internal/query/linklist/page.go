package linklist

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/linkrow"
)

// sample is how many of the newest links a search reads before it turns to the index of terms. A common term fills
// its page from them; for a rarer one the index has little to sort.
const sample = 5000

// Filter selects links. The zero value selects all that are not archived.
type Filter struct {
	Search   string    `query:"q" doc:"Words that must all occur in the codes, destination, title or tags. The last may be the start of a word."`
	Tags     []string  `query:"tag,explode" maxItems:"50" doc:"Only links with this tag. Repeat it to require several."`
	Domain   string    `query:"domain" doc:"Only links on this domain."`
	Archived string    `query:"archived" enum:"false,true,any" doc:"Which links to list; false by default."`
	After    time.Time `query:"created_after" doc:"Only links created at or after this instant."`
	Before   time.Time `query:"created_before" doc:"Only links created before this instant."`
}

// selection is a Filter in SQL.
type selection struct {
	ordered  []string // conditions that the index by age answers
	other    []string
	terms    []string // tsquery operands, all required
	archived []bool
	args     pgx.NamedArgs
}

func (r *Reader) selection(workspace uint64, f Filter) (*selection, error) {
	s := &selection{ordered: []string{"workspace_id = @workspace"}, args: pgx.NamedArgs{"workspace": workspace}}
	s.archived = map[string][]bool{"": {false}, "false": {false}, "true": {true}, "any": {false, true}}[f.Archived]
	if !f.After.IsZero() {
		s.ordered, s.args["after"] = append(s.ordered, "created_at >= @after"), f.After
	}
	if !f.Before.IsZero() {
		s.ordered, s.args["before"] = append(s.ordered, "created_at < @before"), f.Before
	}
	if f.Domain != "" {
		domain, err := r.site.Domain("domain", f.Domain)
		if err != nil {
			return nil, err
		}
		s.other, s.args["domain"] = append(s.other, "domain = @domain"), domain
		if domain != "" {
			s.terms = append(s.terms, linkrow.Quote(linkrow.DomainTerm(domain)))
		}
	}
	for _, tag := range f.Tags {
		if err := link.CheckText("tag", &tag, link.MaxTag); err != nil {
			return nil, err
		}
		s.terms = append(s.terms, linkrow.Quote(linkrow.TagTerm(tag)))
	}
	return s, s.search(r.site, f.Search)
}

func (s *selection) search(site link.Site, text string) error {
	if err := link.CheckText("q", &text, link.MaxURLBytes); err != nil {
		return err
	}
	// A pasted short link is a search for its code.
	if _, code, ok := strings.Cut(text, site.Host+"/"); ok {
		text = code
	}
	words := link.Words(text)
	for i, word := range words {
		operand := linkrow.Quote(word)
		if i == len(words)-1 {
			operand += ":*"
		}
		s.terms = append(s.terms, operand)
	}
	if text != "" && len(words) == 0 {
		s.other = append(s.other, "false")
	}
	return nil
}

// where returns the whole condition. It compares terms with a function, which never leads Postgres to their index.
func (s *selection) where() string {
	s.args["archived"] = s.archived
	conditions := slices.Concat(s.ordered, s.other, []string{"archived = ANY(@archived)"})
	if len(s.terms) > 0 {
		s.args["terms"] = strings.Join(s.terms, " & ")
		conditions = append(conditions, "ts_match_vq(terms, @terms::text::tsquery)")
	}
	return strings.Join(conditions, " AND ")
}

const newestFirst = ` ORDER BY created_at DESC, id DESC LIMIT `

// newest returns a subquery for the newest n links that the index by age selects.
func (s *selection) newest(n int) string {
	var parts []string
	for _, archived := range s.archived {
		parts = append(parts, fmt.Sprintf(`(SELECT * FROM links WHERE archived = %t AND %s %s %d)`,
			archived, strings.Join(s.ordered, " AND "), newestFirst, n))
	}
	return fmt.Sprintf(`(SELECT * FROM (%s) AS links %s %d) AS links`, strings.Join(parts, " UNION ALL "), newestFirst, n)
}

// ErrCursor is the refusal of a cursor that no page has given.
var ErrCursor = fault.Field(fault.Invalid, "cursor", "is not the next value of an earlier page")

// Page returns up to limit links, newest first, and the cursor of the next page, which is empty after the last. A page
// of large links has fewer, but at least one.
func (r *Reader) Page(ctx context.Context, workspace uint64, f Filter, cursor string, limit int) ([]*link.Link, string, error) {
	s, err := r.selection(workspace, f)
	if err != nil {
		return nil, "", err
	}
	if cursor != "" {
		var micros, id int64
		if _, err := fmt.Sscanf(cursor, "%x_%x", &micros, &id); err != nil || time.UnixMicro(micros).Year() < 0 {
			return nil, "", ErrCursor
		}
		s.ordered = append(s.ordered, "(created_at, id) < (@at, @id)")
		s.args["at"], s.args["id"] = time.UnixMicro(micros), id
	}
	found, cut, err := r.find(ctx, s, limit+1)
	if err != nil || (len(found) <= limit && !cut) {
		return found, "", err
	}
	found = found[:min(len(found), limit)]
	last := found[len(found)-1]
	return found, fmt.Sprintf("%x_%x", last.CreatedAt.UnixMicro(), last.ID), nil
}

func (r *Reader) find(ctx context.Context, s *selection, n int) (found []*link.Link, cut bool, err error) {
	from := func(source string) ([]*link.Link, bool, error) {
		return r.links(ctx, fmt.Sprint(`SELECT `, linkrow.Columns, ` FROM `, source, ` WHERE `, s.where(), newestFirst, n), s.args)
	}
	if len(s.terms) == 0 && len(s.other) == 0 {
		return from(s.newest(n))
	}
	found, cut, err = from(s.newest(sample))
	if err != nil || cut || len(found) == n {
		return found, cut, err
	}
	if len(s.terms) == 0 {
		return from("links")
	}
	rare, more, err := r.rareTerms(ctx, s)
	if err != nil || !more {
		return found, false, err
	}
	// Without the fence, Postgres may read the workspace's whole index by age too, or instead.
	s.args["rare"] = strings.Join(rare, " & ")
	return from(`(SELECT * FROM links WHERE terms @@ @rare::text::tsquery OFFSET 0) AS links`)
}

// rareTerms picks the terms worth looking up in the index, where one that most links have would cost the most and
// narrow the least. It also reports whether there are links beyond the sample.
func (r *Reader) rareTerms(ctx context.Context, s *selection) (rare []string, more bool, err error) {
	const links = 200
	s.args["each"] = s.terms
	var counts []int
	err = r.pool.QueryRow(ctx, fmt.Sprint(`
		WITH recent AS MATERIALIZED (SELECT terms FROM `, s.newest(links), `)
		SELECT (SELECT count(*) FROM `, s.newest(sample), `) = `, sample, `, ARRAY(
			SELECT (SELECT count(*) FROM recent WHERE terms @@ asked.term::tsquery)
			FROM unnest(@each::text[]) WITH ORDINALITY AS asked (term, place) ORDER BY place)`),
		pgx.QueryExecModeCacheDescribe, s.args).Scan(&more, &counts)
	if err != nil {
		return nil, false, fmt.Errorf("sampling links: %w", err)
	}
	for i, count := range counts {
		if count <= max(slices.Min(counts), links/10) {
			rare = append(rare, s.terms[i])
		}
	}
	return rare, more, nil
}
