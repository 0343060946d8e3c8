package stats

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Counts are the figures of a set of clicks.
type Counts struct {
	Clicks   uint64  `json:"clicks" doc:"Redirects of people."`
	Bots     uint64  `json:"bots" doc:"Automated requests: crawlers, previews, scripts, HEAD and prefetch."`
	Total    uint64  `json:"total" doc:"Clicks and bots."`
	Visitors *uint64 `json:"visitors,omitzero" doc:"Different pairs of address and user agent. Exact up to 4,096, within 1% above."`
	Outcome
}

// sums is what ClickHouse counts in a set of clicks.
type sums struct{ total, bots, visitors uint64 }

// counts combines sums with their outcome, for a query's traffic.
func (n sums) counts(q Query, o Outcome, withVisitors bool) Counts {
	c := Counts{Clicks: n.total - n.bots, Bots: n.bots, Total: n.total, Outcome: o}
	c.Revenue = append([]Money{}, o.Revenue...) // never null
	byPeople := c.Clicks + o.ConvertingBots
	// An erasure between the two queries can leave fewer clicks than converted ones.
	c.ConversionRate = float64(o.converted) / float64(max(byPeople, o.converted, 1))
	if withVisitors {
		// Visitors may be an estimate, so they are kept within what is known exactly.
		requests := map[string]uint64{people: byPeople, bots: c.Bots, anyone: c.Total}[q.who()]
		c.Visitors = new(max(min(n.visitors, requests), o.ConvertingVisitors))
	}
	return c
}

// Totals are the figures of a period, and of the one before it if they were asked for.
type Totals struct {
	Coverage
	Lag
	Counts
	Previous *Earlier `json:"previous,omitzero"`
}

// Lag says how far an answer is behind, by the server's clock, since a client's own may be wrong.
type Lag struct {
	LagSeconds int64 `json:"lag_seconds" doc:"The age of as_of. It is a few seconds unless counting is delayed."`
}

func lagOf(c Coverage) Lag { return Lag{max(0, time.Now().Unix()-c.AsOf.Unix())} }

// Earlier holds the figures of the period that another is compared with.
type Earlier struct {
	Period
	Counts
}

// Totals counts the query's clicks and, with compare, those of the previous period.
func (s *Service) Totals(ctx context.Context, q Query, compare bool) (t Totals, err error) {
	if t.Coverage, err = s.prepare(ctx, &q, false); err != nil {
		return t, err
	}
	t.Lag = lagOf(t.Coverage)
	if t.Counts, err = s.totals(ctx, q); err != nil || !compare {
		return t, err
	}
	q.Period = q.Period.PreviousSoFar(time.Now())
	t.Previous = &Earlier{Period: q.Period}
	t.Previous.Counts, err = s.totals(ctx, q)
	return t, err
}

func (s *Service) totals(ctx context.Context, q Query) (Counts, error) {
	found, err := s.readOutcomes(ctx, q, "''", "")
	if err != nil {
		return Counts{}, err
	}
	n, err := s.sum(ctx, q, found)
	return n.counts(q, found[""], true), err
}

// sum counts all of the query's clicks. Its visitors include those of the converting bots among some outcomes.
func (s *Service) sum(ctx context.Context, q Query, found outcomes) (n sums, err error) {
	var st statement
	const seen = "uniqCombined64State(visitor) AS seen"
	source := st.over(q, byDay, "automated, count() AS n, "+seen, "automated",
		st.convertingBots(q, found, "NOT automated, 0, "+seen, "automated")...)
	sql := fmt.Sprintf(`SELECT sum(n), sumIf(n, automated), uniqCombined64MergeIf(seen, %s) FROM %s`, q.who(), source)
	err = s.each(ctx, sql, st.args, func(row driver.Rows) error { return row.Scan(&n.total, &n.bots, &n.visitors) })
	return n, err
}

// A grouping sorts clicks into groups, and conversions into the same ones.
type grouping struct {
	grain    grain
	key      string // an SQL expression that names the group
	join     string // set if the key needs columns of the link
	visitors bool
	rank     int                     // if not 0, only that many groups are kept, those with most of the query's traffic
	having   func(*statement) string // if set, a condition on the key, k, that a ranked group must meet
}

// groups counts the query's clicks and conversions in every group that has clicks.
func (s *Service) groups(ctx context.Context, q Query, g grouping) ([]Row, error) {
	found, err := s.readOutcomes(ctx, q, g.key, g.join)
	if err != nil {
		return nil, err
	}
	var rows []Row
	sql, args := g.sql(q, found)
	err = s.each(ctx, sql, args, func(row driver.Rows) error {
		var key string
		var n sums
		err := row.Scan(&key, &n.total, &n.bots, &n.visitors)
		rows = append(rows, Row{Value: key, Counts: n.counts(q, found[key], g.visitors)})
		return err
	})
	return rows, err
}

func (g grouping) sql(q Query, found outcomes) (string, []any) {
	ofClicks, ofConvertingBots := "count() AS n, sum(automated) AS b, 0 AS converting", "0, 0, 1"
	visitors := "toUInt64(0)"
	if g.visitors {
		ofClicks += ", uniqCombined64StateIf(visitor, " + q.who() + ") AS seen"
		ofConvertingBots += ", uniqCombined64State(visitor)"
		visitors = "uniqCombined64Merge(seen)"
	}
	var st statement
	over := func(column, name string) string {
		return st.over(q, g.grain, column+", "+ofClicks, name,
			st.convertingBots(q, found, column+", "+ofConvertingBots, name)...)
	}
	var source string
	if g.join == "" {
		source = over(g.key+" AS k", "k")
	} else {
		source = fmt.Sprintf("(SELECT %s AS k, c.* FROM %s AS c %s)", g.key, over("link", "link"), g.join)
	}
	sql := fmt.Sprintf("SELECT toString(k), sum(n) AS total, sum(b) AS bots, %s FROM %s GROUP BY k", visitors, source)
	if g.rank > 0 {
		measure := map[string]string{people: "total - bots", bots: "bots", anyone: "total"}[q.who()]
		sql += fmt.Sprintf(" HAVING %s + sum(converting) > 0", measure)
		if g.having != nil {
			sql += " AND " + g.having(&st)
		}
		sql += fmt.Sprintf(" ORDER BY %s DESC, k LIMIT %d", measure, g.rank)
	}
	return sql, st.args
}
