package stats

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"hoplog/internal/click"
	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// Scope is all that a caller may see. No filter reaches beyond it.
type Scope struct {
	Workspace uint64
	Link      uint64 // 0 for every link
	Tag       string // empty for every link

	HideDestinations bool // give no link's URL, which may be behind a password or a cap
	HideConversions  bool // answer as if no conversion had been recorded
}

// Holds reports whether a link is within the scope.
func (s Scope) Holds(l *link.Link) bool {
	return l.Workspace == s.Workspace && (s.Link == 0 || s.Link == l.ID) && (s.Tag == "" || slices.Contains(l.Tags, s.Tag))
}

// Traffic chooses between people and bots, wherever an answer cannot give both.
type Traffic string

// The kinds of traffic.
const (
	People Traffic = "people"
	Bots   Traffic = "bots"
	All    Traffic = "all"
)

// Query selects clicks. The same value serves totals, series, breakdowns, exports and the live stream.
type Query struct {
	Scope   Scope
	Period  Period
	Filters Filters
	Link    uint64  // 0 for any
	Event   string  // narrows conversions only; empty for any
	Traffic Traffic // if empty, People, or All beside a filter by bot
}

// Filters holds the values that each dimension may have. A click must meet every dimension's. A domain is spelled as
// links store it.
type Filters map[string][]string

// None stands for the empty value in a filter.
const None = "(none)"

const maxFilterValues = 100

// Dimensions returns the names of the columns that describe a click.
func Dimensions() []string {
	return []string{
		"bot", "country", "region", "city", "device", "browser", "os", "language", "referrer", "channel",
		"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content", "trigger", "variant",
	}
}

// choices returns all the values of a dimension that has few.
func choices(dimension string) []string {
	switch dimension {
	case "bot":
		return []string{click.Crawler, click.Preview, click.Script, click.Head, click.Prefetch}
	case "device":
		return []string{click.Desktop, click.Mobile, click.Tablet, click.TV, click.OtherDevice}
	case "channel":
		return []string{click.Search, click.Social, click.Email, click.Direct, click.OtherChannel}
	case "trigger":
		return []string{"link", "qr"}
	}
	return nil
}

// Hoplog spells the values of these dimensions itself, so filters match them in any letter case.
func anyCase(dimension string) bool {
	return choices(dimension) != nil || slices.Contains([]string{"country", "browser", "os", "language"}, dimension)
}

// Add lets a dimension have these values too, as a user typed them. Empty ones are ignored.
func (f Filters) Add(dimension string, values ...string) error {
	if len(values) > maxFilterValues {
		return fault.Field(fault.Invalid, dimension, "may have at most %d values", maxFilterValues)
	}
	for _, value := range values {
		if anyCase(dimension) {
			value = strings.ToLower(value)
		} else if dimension == "referrer" {
			value = click.Site(value)
		}
		switch allowed := choices(dimension); {
		case value == "":
		case value == None:
			f[dimension] = append(f[dimension], "", None)
		case allowed != nil && !slices.Contains(allowed, value):
			return fault.Field(fault.Invalid, dimension, "must be one of %s", strings.Join(allowed, ", "))
		default:
			f[dimension] = append(f[dimension], value)
		}
	}
	return nil
}

func (q Query) readsLinks() bool {
	return q.Scope.Tag != "" || len(q.Filters["tag"]) > 0 || len(q.Filters["domain"]) > 0
}

// The conditions that stand for the kinds of traffic.
const (
	people = "NOT automated"
	bots   = "automated"
	anyone = "true"
)

// who returns the condition for the query's traffic.
func (q Query) who() string {
	switch {
	case q.Traffic == Bots:
		return bots
	case q.Traffic == All, q.Traffic == "" && len(q.Filters["bot"]) > 0:
		return anyone
	}
	return people
}

// A statement collects the values of one SQL statement. Users' text reaches ClickHouse only through bind.
type statement struct{ args []any }

func (s *statement) bind(value any) string {
	name := fmt.Sprintf("v%d", len(s.args))
	s.args = append(s.args, ch.Named(name, value))
	return "@" + name
}

// where returns the query's conditions, but for its period and traffic. They fit both clicks and conversions.
func (s *statement) where(q Query) string {
	links := func(condition string) string {
		return fmt.Sprintf("(SELECT id FROM links FINAL WHERE workspace = %d AND %s)", q.Scope.Workspace, condition)
	}
	conditions := []string{fmt.Sprintf("workspace = %d", q.Scope.Workspace)}
	for _, id := range []uint64{q.Scope.Link, q.Link} {
		if id != 0 {
			conditions = append(conditions, fmt.Sprintf("link = %d", id))
		}
	}
	if q.Scope.Tag != "" {
		conditions = append(conditions, "link IN "+links("has(tags, "+s.bind(q.Scope.Tag)+")"))
	}
	for _, dimension := range slices.Sorted(maps.Keys(q.Filters)) {
		values := q.Filters[dimension]
		switch list := s.bind(values); {
		case dimension == "tag":
			conditions = append(conditions, "link IN "+links("hasAny(emptyArrayToSingle(tags), "+list+")"))
		case dimension == "domain" && slices.Contains(values, ""):
			// Most links are on the main host, so the others make the smaller set.
			conditions = append(conditions, "link NOT IN "+links("domain NOT IN "+list))
		case dimension == "domain":
			conditions = append(conditions, "link IN "+links("domain IN "+list))
		case anyCase(dimension):
			conditions = append(conditions, "lower("+dimension+") IN "+list)
		case slices.Contains(Dimensions(), dimension):
			conditions = append(conditions, dimension+" IN "+list)
		default:
			conditions = append(conditions, "false")
		}
	}
	return strings.Join(conditions, " AND ")
}

// A grain is the step of the rollups that can answer a query.
type grain time.Duration

const (
	byRow     grain = 0
	byQuarter       = grain(15 * time.Minute)
	byDay           = grain(24 * time.Hour)
)

// split returns conditions that together cover the period exactly once. The one for its whole steps names only
// columns that rollups have; the one for the rest at either end reads rows.
func (p Period) split(g grain) []string {
	step := time.Duration(g)
	first, last := p.From.Add(step-1).Truncate(step), p.To.Truncate(step)
	if g == byRow || !first.Before(last) {
		return []string{rowsBetween(p.From, p.To)}
	}
	steps := daysBetween(first, last)
	if g == byQuarter {
		steps += " AND " + quartersBetween(first, last)
	}
	var ends []string
	if p.From.Before(first) {
		ends = append(ends, rowsBetween(p.From, first))
	}
	if last.Before(p.To) {
		ends = append(ends, rowsBetween(last, p.To))
	}
	if ends == nil {
		return []string{steps}
	}
	return []string{steps, "(" + strings.Join(ends, " OR ") + ")"}
}

func daysBetween(from, to time.Time) string {
	return fmt.Sprintf("day BETWEEN '%s' AND '%s'",
		from.UTC().Format(time.DateOnly), storable(to.Add(-time.Millisecond)).UTC().Format(time.DateOnly))
}

// rowsBetween also bounds the columns that rows are sorted by, so that the rest are never read.
func rowsBetween(from, to time.Time) string {
	exact := fmt.Sprintf("time >= fromUnixTimestamp64Milli(%d) AND time < fromUnixTimestamp64Milli(%d)", from.UnixMilli(), to.UnixMilli())
	if startsQuarter(from) && startsQuarter(to) {
		exact = quartersBetween(from, to) // several times cheaper to read
	}
	return fmt.Sprintf("(%s AND stretch >= %d AND stretch < %d AND %s)",
		daysBetween(from, to), from.Truncate(6*time.Hour).Unix(), to.Add(time.Second-1).Unix(), exact)
}

func quartersBetween(from, to time.Time) string {
	return fmt.Sprintf("quarter >= %d AND quarter < %d", from.Unix(), to.Unix())
}

func startsQuarter(t time.Time) bool { return t.Truncate(time.Duration(byQuarter)).Equal(t) }

// over returns a subquery that selects columns from the query's clicks, grouped within each part of the period.
// It adds the rows of any further subqueries, which must have the same columns.
func (s *statement) over(q Query, g grain, columns, groupBy string, further ...string) string {
	where := s.where(q)
	parts := q.Period.split(g)
	for i, part := range parts {
		// The clicks that a filter keeps are spread over every block, so reading its columns first would skip nothing.
		parts[i] = fmt.Sprintf("(SELECT %s FROM clicks WHERE %s AND %s GROUP BY %s SETTINGS optimize_move_to_prewhere = 0)",
			columns, where, part, groupBy)
	}
	return "(" + strings.Join(append(parts, further...), " UNION ALL ") + ")"
}
