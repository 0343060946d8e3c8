package stats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hoplog/internal/fault"
)

// Ranking says which values a breakdown lists.
type Ranking struct {
	By       string // one of the Dimensions, or link, tag, domain or event
	Limit    int
	Search   string // if set, only values that contain it in any letter case; for a link, in its title or short URL
	Visitors bool   // they need the raw rows, so they are counted only on request
}

// Breakdown is a period's figures for each value of one dimension.
type Breakdown struct {
	Coverage
	By         string      `json:"by"`
	Items      []Row       `json:"items" doc:"Most clicks first."`
	Experiment *Experiment `json:"experiment,omitzero" doc:"For one link's A/B split, by variant and with visitors."`
}

// Row is the figures of one value.
type Row struct {
	Value string `json:"value" doc:"Empty for unknown or none. For a link, its id."`
	Counts
	Link *Label `json:"link,omitzero"`
}

// Breakdown returns the values of a dimension that have most clicks.
func (s *Service) Breakdown(ctx context.Context, q Query, r Ranking) (b Breakdown, err error) {
	known := append([]string{"link", "tag", "domain", "event"}, Dimensions()...)
	if !slices.Contains(known, r.By) {
		return b, fault.Field(fault.Invalid, "by", "must be one of %s", strings.Join(known, ", "))
	}
	g := grouping{grain: byDay, key: r.By, visitors: r.Visitors, rank: r.Limit}
	if r.Search != "" {
		g.having = func(st *statement) string { return s.matches(st, q, r) }
	}
	testsSplit := r.By == "variant" && r.Visitors && r.Search == "" && q.who() == people
	switch {
	case r.By == "tag":
		g.key, g.join = "arrayJoin(emptyArrayToSingle(l.tags))", joinLinks(q, "tags", "notEmpty(tags)")
	case r.By == "domain":
		g.key, g.join = "l.domain", joinLinks(q, "domain", "domain != ''")
	case r.By == "bot":
		q.Traffic = cmp.Or(q.Traffic, Bots)
	case testsSplit:
		g.rank = MaxRows // a verdict needs every variant, whatever the limit
	}
	if b.Coverage, err = s.prepare(ctx, &q, g.join != "" || (r.By == "link" && r.Search != "")); err != nil {
		return b, err
	}
	var rows []Row
	if r.By == "event" {
		rows, err = s.events(ctx, q, r.Search)
	} else {
		rows, err = s.groups(ctx, q, g)
	}
	if err != nil {
		return b, err
	}

	b.By, b.Items = r.By, append([]Row{}, rows[:min(len(rows), r.Limit)]...)
	switch {
	case r.By == "domain":
		for i, item := range b.Items {
			b.Items[i].Value = s.site.DomainName(item.Value)
		}
	case r.By == "link":
		err = s.label(ctx, q.Scope, b.Items)
	case testsSplit:
		b.Experiment, err = s.experiment(ctx, q, rows)
	}
	return b, err
}

// MaxRows is the most values that a breakdown lists.
const MaxRows = 10_000

// joinLinks gives clicks a column of their link. It leaves out the links whose value is the empty one anyway.
func joinLinks(q Query, column, notEmpty string) string {
	return fmt.Sprintf("LEFT JOIN (SELECT id, %s FROM links FINAL WHERE workspace = %d AND %s) AS l ON l.id = c.link",
		column, q.Scope.Workspace, notEmpty)
}

// matches returns the condition that the value k contains a ranking's search.
func (s *Service) matches(st *statement, q Query, r Ranking) string {
	contains := func(text string) string {
		return fmt.Sprintf("positionCaseInsensitiveUTF8(%s, %s) > 0", text, st.bind(r.Search))
	}
	host := func(domain string) string {
		return fmt.Sprintf("if(%[1]s = '', %[2]s, %[1]s)", domain, st.bind(s.site.DomainName("")))
	}
	switch r.By {
	case "link":
		return fmt.Sprintf("k IN (SELECT id FROM links FINAL WHERE workspace = %d AND %s)",
			q.Scope.Workspace, contains("concat(title, ' ', "+host("domain")+", '/', code)"))
	case "domain":
		return contains(host("k"))
	}
	return contains("k")
}

// events sets the conversions of each event against all of the query's clicks, the most frequent event first.
func (s *Service) events(ctx context.Context, q Query, search string) ([]Row, error) {
	found, err := s.readOutcomes(ctx, q, "event", "")
	if err != nil || len(found) == 0 {
		return nil, err
	}
	all, err := s.sum(ctx, q, found)
	var rows []Row
	for event, o := range found {
		if strings.Contains(strings.ToLower(event), strings.ToLower(search)) {
			rows = append(rows, Row{Value: event, Counts: all.counts(q, o, true)})
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Conversions, a.Conversions), cmp.Compare(a.Value, b.Value))
	})
	return rows, err
}

func (s *Service) label(ctx context.Context, scope Scope, rows []Row) error {
	ids := make([]uint64, len(rows))
	for i, row := range rows {
		ids[i], _ = strconv.ParseUint(row.Value, 10, 64) // ClickHouse wrote it
	}
	labels, err := s.labels(ctx, scope.Workspace, ids)
	if err != nil {
		return err
	}
	for i, id := range ids {
		if rows[i].Link = labels[id]; scope.HideDestinations {
			rows[i].Link.URL = ""
		}
	}
	return nil
}
