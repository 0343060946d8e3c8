package stats

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/jackc/pgx/v5"

	"hoplog/internal/click"
	"hoplog/internal/fault"
	"hoplog/internal/platform/watermark"
)

// A cursor is a place in the order in which clicks were stored. A click's id is the cursor just after it.
type cursor struct {
	batch    uint64
	position uint32
}

func endOf(batch uint64) cursor { return cursor{batch, math.MaxUint32} }

func (c cursor) String() string { return fmt.Sprintf("%d_%d", c.batch, c.position) }

// IsCursor reports whether text is a cursor for ClicksAfter.
func IsCursor(text string) bool {
	c, err := parseCursor(text)
	return err == nil && c.String() == text
}

func parseCursor(text string) (c cursor, err error) {
	if _, err := fmt.Sscanf(text, "%d_%d", &c.batch, &c.position); err != nil {
		return c, fault.New(fault.Invalid, "%q is not the id of a click", text)
	}
	return c, nil
}

// Follow admits a live stream, or says why none can be served now. The stream calls done when it ends.
func (s *Service) Follow(ctx context.Context) (done func(), err error) {
	return s.admitTenant(ctx, s.followerSlots, "live streams")
}

// ClicksCursor returns the cursor after the clicks stored so far. It needs only Postgres.
func (s *Service) ClicksCursor(ctx context.Context) (string, error) {
	settled, err := watermark.Settled(ctx, s.pool)
	return endOf(settled).String(), err
}

// ClicksAfter returns at most limit of the query's clicks that were stored after a cursor, whatever their time, and
// the cursor to go on from. A reader that keeps going on gets every click exactly once, also one that arrives days
// late. While nothing is being stored, it costs one small query to Postgres.
func (s *Service) ClicksAfter(ctx context.Context, q Query, after string, limit int) (clicks []Click, next string, err error) {
	from, err := parseCursor(after)
	if err != nil {
		return nil, after, err
	}
	settled, err := watermark.Settled(ctx, s.pool)
	if err != nil || from.batch > settled || from == endOf(settled) {
		return nil, after, err
	}
	clicks, err = s.someClicks(ctx, q, "batch, position", limit, fmt.Sprintf(
		"batch BETWEEN %[1]d AND %[3]d AND (batch > %[1]d OR position > %[2]d)", from.batch, from.position, settled))
	switch {
	case err != nil:
		return nil, after, err
	case len(clicks) == limit:
		return clicks, clicks[limit-1].ID, nil
	}
	return clicks, endOf(settled).String(), nil
}

// ClicksUpTo returns the latest clicks of the query's period among those stored up to a cursor of ClicksCursor,
// oldest first.
func (s *Service) ClicksUpTo(ctx context.Context, q Query, upTo string, limit int) ([]Click, error) {
	to, err := parseCursor(upTo)
	if err != nil {
		return nil, err
	}
	clicks, err := s.someClicks(ctx, q, "day DESC, stretch DESC, time DESC", limit,
		fmt.Sprintf("batch <= %d AND %s", to.batch, rowsBetween(q.Period.From, q.Period.To)))
	slices.Reverse(clicks)
	return clicks, err
}

func (s *Service) someClicks(ctx context.Context, q Query, order string, limit int, condition string) (clicks []Click, err error) {
	if q.readsLinks() {
		if err := s.awaitLinks(ctx); err != nil {
			return nil, err
		}
	}
	var st statement
	sql := fmt.Sprintf("%s ORDER BY %s LIMIT %d", st.selectClicks(q, condition), order, limit)
	if err := s.each(ctx, sql, st.args, func(row driver.Rows) error { return scanClick(row, &clicks) }); err != nil {
		return nil, err
	}
	return clicks, s.address(ctx, q.Scope.Workspace, clicks, map[uint64]string{})
}

// ConversionsCursor returns the cursor after the workspace's conversions that count so far.
func (s *Service) ConversionsCursor(ctx context.Context, workspace uint64) (after string, err error) {
	err = s.pool.QueryRow(ctx, `SELECT coalesce(max(seq), 0)::text FROM conversions WHERE workspace_id = $1`, workspace).Scan(&after)
	return after, err
}

// ConversionsAfter is to a workspace's conversions what ClicksAfter is to clicks. It needs only Postgres.
func (s *Service) ConversionsAfter(ctx context.Context, workspace uint64, after string, limit int) ([]click.Conversion, string, error) {
	seq, err := strconv.ParseInt(after, 10, 64)
	if err != nil {
		return nil, after, fmt.Errorf("reading the cursor of conversions: %w", err)
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT seq, id, link_id, clicked_at, created_at, click_id, event, external_id, amount, currency
		FROM conversions WHERE workspace_id = $1 AND seq > $2 ORDER BY seq LIMIT $3`, workspace, seq, limit)
	conversions, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (c click.Conversion, err error) {
		err = row.Scan(&seq, &c.ID, &c.Link, &c.ClickedAt, &c.CreatedAt, &c.ClickID, &c.Event, &c.ExternalID, &c.Amount, &c.Currency)
		c.ClickedAt, c.CreatedAt = c.ClickedAt.UTC(), c.CreatedAt.UTC()
		return c, err
	})
	if err != nil {
		return nil, after, fmt.Errorf("reading conversions: %w", err)
	}
	return conversions, strconv.FormatInt(seq, 10), nil
}
