package stats

import (
	"context"
	"fmt"
	"time"

	"hoplog/internal/fault"
	"hoplog/internal/platform/watermark"
)

// Recent tells a client that asks again and again what is new. Unlike the live stream it holds no connection open,
// and it gives only the latest clicks of a burst.
type Recent struct {
	AsOf time.Time `json:"as_of" doc:"Every click before this instant is counted. Later ones may be."`
	Lag
	Items   []Click `json:"items" doc:"The latest clicks of the period, newest first. With after, of those that are new."`
	Changed bool    `json:"changed" doc:"Whether there are new clicks, or the workspace has new conversions."`
	Next    string  `json:"next" doc:"Pass it as after, to get what is new since this answer."`
}

// Recent returns the latest clicks of the query, among those stored since the answer whose Next is after. With no
// after, it looks at all of them. It always asks ClickHouse, so an outage shows also while no clicks come.
func (s *Service) Recent(ctx context.Context, q Query, after string, limit int) (r Recent, err error) {
	const format = "%d.%s" // the first batch that is new, and the cursor of conversions
	var firstBatch uint64
	var knownConversions string
	if _, err := fmt.Sscanf(after, format, &firstBatch, &knownConversions); err != nil && after != "" {
		return r, fault.Field(fault.Invalid, "after", "must be the next of an earlier answer")
	}
	q.Period.sinceFirst = false // the latest clicks do not depend on the day of the first
	coverage, err := s.prepare(ctx, &q, false)
	if err != nil {
		return r, err
	}
	lastBatch, err := watermark.Settled(ctx, s.pool)
	if err != nil {
		return r, err
	}
	conversions, err := s.ConversionsCursor(ctx, q.Scope.Workspace)
	if err != nil {
		return r, err
	}
	clicks, err := s.someClicks(ctx, q, "day DESC, stretch DESC, time DESC", limit,
		fmt.Sprintf("batch BETWEEN %d AND %d AND %s", firstBatch, lastBatch, rowsBetween(q.Period.From, q.Period.To)))
	return Recent{
		AsOf: coverage.AsOf, Lag: lagOf(coverage), Items: append([]Click{}, clicks...),
		Changed: len(clicks) > 0 || conversions != knownConversions,
		Next:    fmt.Sprintf(format, lastBatch+1, conversions),
	}, err
}
