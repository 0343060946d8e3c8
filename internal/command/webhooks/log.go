package webhooks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/fault"
)

// The statuses of a delivery.
const (
	Pending   = "pending"
	Delivered = "delivered"
	Failed    = "failed"
)

const (
	keptDelivered   = 1000 // for each webhook
	maxWaitingTests = 10
	keptFor         = 30 * 24 * time.Hour

	deliveryColumns = `id, ` + messageID + `, event, status, attempts, created_at, last_attempt_at, next_attempt_at,
		response_status, error, duration_ms`
)

// Delivery is one event on its way to one webhook, with the result of the latest attempt.
type Delivery struct {
	ID             uint64     `json:"id,string"`
	MessageID      string     `json:"message_id" doc:"The webhook-id header."`
	Event          string     `json:"event"`
	Status         string     `json:"status" enum:"pending,delivered,failed"`
	Attempts       int        `json:"attempts"`
	CreatedAt      time.Time  `json:"created_at"`
	LastAttemptAt  *time.Time `json:"last_attempt_at,omitzero"`
	NextAttemptAt  *time.Time `json:"next_attempt_at,omitzero"`
	ResponseStatus int        `json:"response_status,omitzero"`
	Error          string     `json:"error,omitzero"`
	DurationMillis int        `json:"duration_ms,omitzero"`
}

// Deliveries returns a page of a webhook's log, newest first, from below the id before. An empty status and an id of
// 0 leave nothing out. The status "failing" selects those whose latest attempt failed, whether or not more will follow.
func (s *Service) Deliveries(ctx context.Context, workspace, id uint64, status string, before uint64, limit int) ([]Delivery, error) {
	if _, err := s.Get(ctx, workspace, id); err != nil {
		return nil, err
	}
	if before == 0 {
		before = math.MaxInt64
	}
	rows, _ := s.pool.Query(ctx, `SELECT `+deliveryColumns+` FROM webhook_deliveries
		WHERE webhook_id = $1 AND id < $2 AND ($3 IN ('', status) OR $3 = 'failing' AND error <> '')
		ORDER BY id DESC LIMIT $4`, id, before, status, limit)
	page, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Delivery])
	if err != nil {
		return nil, fmt.Errorf("listing deliveries: %w", err)
	}
	return page, nil
}

// Delivery returns one entry of the log, and the body that the receiver gets.
func (s *Service) Delivery(ctx context.Context, workspace, id, delivery uint64) (Delivery, []byte, error) {
	if _, err := s.Get(ctx, workspace, id); err != nil {
		return Delivery{}, nil, err
	}
	const which = ` FROM webhook_deliveries WHERE webhook_id = $1 AND id = $2`
	d, err := oneDelivery[Delivery](ctx, s, `SELECT `+deliveryColumns+which, id, delivery)
	if err != nil {
		return Delivery{}, nil, err
	}
	m, err := oneDelivery[message](ctx, s, `SELECT `+messageColumns+which, id, delivery)
	if err != nil {
		return Delivery{}, nil, err
	}
	body, err := s.body(workspace, m)
	return d, body, err
}

// Retry sends a delivery again as soon as possible. One that had run out of attempts gets one more.
func (s *Service) Retry(ctx context.Context, workspace, id, delivery uint64) (Delivery, error) {
	if err := s.checkEnabled(ctx, workspace, id); err != nil {
		return Delivery{}, err
	}
	return oneDelivery[Delivery](ctx, s, `UPDATE webhook_deliveries SET status = 'pending', next_attempt_at = now()
		WHERE webhook_id = $1 AND id = $2 RETURNING `+deliveryColumns, id, delivery)
}

// Test queues an event that stands for nothing.
func (s *Service) Test(ctx context.Context, workspace, id uint64) (Delivery, error) {
	if err := s.checkEnabled(ctx, workspace, id); err != nil {
		return Delivery{}, err
	}
	delivery, err := oneDelivery[Delivery](ctx, s, `
		INSERT INTO webhook_deliveries (webhook_id, event, data) SELECT $1, $2, $3
		WHERE (SELECT count(*) FROM webhook_deliveries WHERE webhook_id = $1 AND event = $2 AND status = 'pending') < $4
		RETURNING `+deliveryColumns, id, testEvent, fmt.Sprintf(`{"webhook_id":"%d"}`, id), maxWaitingTests)
	if fault.KindOf(err) == fault.NotFound {
		err = fault.New(fault.Conflict, "%d test events are waiting already: send one of them again", maxWaitingTests)
	}
	return delivery, err
}

func (s *Service) checkEnabled(ctx context.Context, workspace, id uint64) error {
	hook, err := s.Get(ctx, workspace, id)
	if err == nil && !hook.Enabled {
		return fault.New(fault.Conflict, "the webhook is not enabled, so it sends nothing")
	}
	return err
}

func oneDelivery[T any](ctx context.Context, s *Service, query string, args ...any) (T, error) {
	rows, _ := s.pool.Query(ctx, query, args...)
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	if errors.Is(err, pgx.ErrNoRows) {
		return row, fault.New(fault.NotFound, "there is no such delivery")
	}
	if err != nil {
		return row, fmt.Errorf("reading a delivery: %w", err)
	}
	return row, nil
}

// sweep keeps the log short, and deletes what belonged to webhooks that are gone.
func (s *Service) sweep(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		WITH oldest_kept AS MATERIALIZED (
			SELECT w.id AS webhook_id, (SELECT id FROM webhook_deliveries WHERE webhook_id = w.id AND status = 'delivered'
				ORDER BY id DESC OFFSET $1 - 1 LIMIT 1) FROM webhooks w)
		DELETE FROM webhook_deliveries WHERE (webhook_id, id) IN (
			SELECT webhook_id, d.id FROM webhook_deliveries d LEFT JOIN oldest_kept k USING (webhook_id)
			WHERE k.webhook_id IS NULL OR d.created_at < now() - $2::interval OR (d.status = 'delivered' AND d.id < k.id)
			FOR UPDATE OF d SKIP LOCKED)`, keptDelivered, keptFor)
	if err == nil {
		_, err = s.pool.Exec(ctx, `
			DELETE FROM webhook_payloads p WHERE NOT EXISTS (SELECT FROM webhook_deliveries WHERE payload_id = p.id)`)
	}
	if err != nil {
		return fmt.Errorf("trimming the delivery log: %w", err)
	}
	return nil
}
