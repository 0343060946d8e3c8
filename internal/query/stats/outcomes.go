package stats

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Outcome is what came of a set of clicks.
//
// An automated request that converts, as a prefetch can, was a person's after all. It stays among the bots, so that
// clicks agree with exports and BI tools, but it counts on both sides of the rate and among the visitors.
type Outcome struct {
	Conversions        uint64  `json:"conversions" doc:"The conversions that these clicks led to, whenever they came."`
	ConvertingVisitors uint64  `json:"converting_visitors" doc:"The visitors who converted at least once."`
	ConvertingBots     uint64  `json:"converting_bots" doc:"The automated requests that converted, as a prefetch can."`
	ConversionRate     float64 `json:"conversion_rate" doc:"The share of clicks and converting_bots that converted."`
	Revenue            []Money `json:"revenue" doc:"The amounts of the conversions, for each currency."`

	converted uint64 // requests with at least one conversion
}

// Money is an amount in one currency.
type Money struct {
	Currency string  `json:"currency"`
	Amount   float64 `json:"amount"`
}

// outcomes holds the Outcome of each group that has conversions.
type outcomes map[string]Outcome

// readOutcomes groups the query's conversions by key, as in a grouping. It is the one way to them, so a scope that
// hides conversions hides all that is derived from them.
func (s *Service) readOutcomes(ctx context.Context, q Query, key, join string) (outcomes, error) {
	if q.Scope.HideConversions {
		return nil, nil
	}
	var tracked bool
	err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM conversions WHERE workspace_id = $1)`, q.Scope.Workspace).
		Scan(&tracked)
	if err != nil {
		return nil, fmt.Errorf("looking for conversions: %w", err)
	}
	if !tracked {
		return nil, nil
	}
	var st statement
	sql := fmt.Sprintf(`
		SELECT toString(%s) AS key, count(), uniqExactIf(visitor, %s), uniqExactIf((batch, position), automated),
		       uniqExact(batch, position),
		       (sumMapIf([toString(currency)], [toDecimal128(amount, 4)], amount > 0) AS sums).1,
		       arrayMap(toFloat64, sums.2)
		FROM %s AS c %s GROUP BY key`, key, q.whoConverts(), st.conversions(q), join)
	found := outcomes{}
	return found, s.each(ctx, sql, st.args, func(row driver.Rows) error {
		var key string
		var currencies []string
		var amounts []float64
		var o Outcome
		err := row.Scan(&key, &o.Conversions, &o.ConvertingVisitors, &o.ConvertingBots, &o.converted, &currencies, &amounts)
		for i, amount := range amounts {
			o.Revenue = append(o.Revenue, Money{currencies[i], amount})
		}
		found[key] = o
		return err
	})
}

// whoConverts returns the condition for the conversions whose visitors belong to the query's traffic.
func (q Query) whoConverts() string {
	if q.who() == bots {
		return bots
	}
	return anyone
}

// conversions returns a subquery for the query's conversions.
func (s *statement) conversions(q Query) string {
	where := s.where(q) + " AND " + rowsBetween(q.Period.From, q.Period.To)
	if q.Event != "" {
		where += " AND event = " + s.bind(q.Event)
	}
	return "(SELECT * FROM conversions FINAL WHERE " + where + ")"
}

// convertingBots returns a subquery for over, which brings the automated requests that converted into a query about
// people. Most queries need none, and get none.
func (s *statement) convertingBots(q Query, found outcomes, columns, groupBy string) []string {
	for _, o := range found {
		if o.ConvertingBots > 0 && q.who() == people {
			return []string{fmt.Sprintf("(SELECT %s FROM %s WHERE automated GROUP BY %s)", columns, s.conversions(q), groupBy)}
		}
	}
	return nil
}
