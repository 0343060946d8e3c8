package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	batchSize    = 500 // clicks or conversions in one message
	collectEvery = time.Second
	readTimeout  = 30 * time.Second
	readsAtOnce  = 2

	// maxQueued batches wait for one receiver at most. The rest stay in their source until it has caught up.
	maxQueued = 50
)

// Source is a workspace's clicks or conversions, in the order in which they were stored.
type Source struct {
	// Head returns the cursor after all that is stored now.
	Head func(ctx context.Context, workspace uint64) (string, error)
	// After returns up to limit items from after a cursor, and the cursor to go on from. It skips none.
	After func(ctx context.Context, workspace uint64, cursor string, limit int) (items []any, next string, err error)
}

type stream struct {
	Webhook   uint64
	Event     string
	Workspace uint64
	Cursor    string
	Queued    int
}

// write runs a transaction that creates or changes the webhook whose id it returns. It then gives the webhook a place
// in each source that it wants, and in no other. A new place is the present.
func (s *Service) write(ctx context.Context, workspace uint64, change func(pgx.Tx) (uint64, error)) (id uint64, err error) {
	heads := map[string]string{}
	for event, source := range s.Sources {
		if heads[event], err = source.Head(ctx, workspace); err != nil {
			return 0, err
		}
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if id, err = change(tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			WITH wanted AS (
				SELECT key, value FROM webhooks, json_each_text($2::json) WHERE id = $1 AND enabled AND key = ANY (events)
			), dropped AS (
				DELETE FROM webhook_streams WHERE webhook_id = $1 AND event NOT IN (SELECT key FROM wanted))
			INSERT INTO webhook_streams (webhook_id, event, cursor) SELECT $1, key, value FROM wanted ON CONFLICT DO NOTHING`,
			id, heads)
		return err
	})
	return id, err
}

// collect turns new clicks and conversions into queued messages.
func (s *Service) collect(ctx context.Context) error {
	rows, _ := s.pool.Query(ctx, `
		UPDATE webhook_streams s SET due_at = now() + $1::interval FROM webhooks w
		WHERE w.id = s.webhook_id AND w.enabled AND has_access(w.workspace_id, NULL) AND (s.webhook_id, s.event) IN (
			SELECT webhook_id, event FROM webhook_streams WHERE due_at <= now() FOR UPDATE SKIP LOCKED)
		RETURNING s.webhook_id, s.event, w.workspace_id, s.cursor, (SELECT count(*) FROM (
			SELECT FROM webhook_deliveries WHERE webhook_id = w.id AND status = 'pending' LIMIT $2) queued)`,
		collectEvery, maxQueued)
	streams, err := pgx.CollectRows(rows, pgx.RowToStructByPos[stream])
	if err != nil {
		return fmt.Errorf("looking for webhooks that want clicks: %w", err)
	}
	var readers errgroup.Group
	readers.SetLimit(readsAtOnce)
	for _, st := range streams {
		readers.Go(func() error { return s.catchUp(ctx, st) })
	}
	return readers.Wait()
}

func (s *Service) catchUp(ctx context.Context, st stream) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	for range maxQueued - st.Queued {
		items, next, err := s.Sources[st.Event].After(ctx, st.Workspace, st.Cursor, batchSize)
		if err != nil {
			return fmt.Errorf("reading for %s: %w", st.Event, err)
		}
		if next == st.Cursor {
			return nil
		}
		if moved, err := s.advance(ctx, st, items, next); err != nil || !moved || len(items) < batchSize {
			return err
		}
		st.Cursor = next
	}
	return nil
}

// advance moves the cursor and queues the items in one statement, unless another process has moved it first. So
// each item is in exactly one message.
func (s *Service) advance(ctx context.Context, st stream, items []any, next string) (moved bool, err error) {
	data, err := json.Marshal(items)
	if err != nil {
		return false, fmt.Errorf("encoding %s: %w", st.Event, err)
	}
	err = s.pool.QueryRow(ctx, `
		WITH moved AS (
			UPDATE webhook_streams SET cursor = $4 WHERE webhook_id = $1 AND event = $2 AND cursor = $3
			RETURNING webhook_id, event
		), queued AS (
			INSERT INTO webhook_deliveries (webhook_id, event, data) SELECT webhook_id, event, $5 FROM moved WHERE $6)
		SELECT true FROM moved`, st.Webhook, st.Event, st.Cursor, next, string(data), len(items) > 0).Scan(&moved)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return false, fmt.Errorf("queueing %s: %w", st.Event, err)
	}
	return moved, nil
}
