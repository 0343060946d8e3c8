package webhooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/platform/fair"
)

const (
	maxTurns = 256 // receivers that one process sends to at once
	lanes    = 8   // requests in flight to one receiver

	// A turn takes this many messages and starts sending them for this long. Its lease covers that and one attempt.
	turnSize  = 64
	turnTime  = 5 * time.Second
	turnLease = turnTime + attemptTimeout + 5*time.Second

	// A receiver that refuses a whole turn gets a rest, so that a backlog does not become a flood.
	rest = 2 * time.Second

	recordTimeout = 5 * time.Second
)

// receiver is a webhook whose turn this process holds.
type receiver struct {
	ID        uint64
	Workspace uint64
	URL       string
	Keys      [][]byte
	Lease     time.Time
}

// dispatcher gives each webhook that has something due its own goroutine, which holds no database connection while
// it waits for the receiver. So a slow receiver delays only itself.
type dispatcher struct {
	*Service
	jobs  *sync.WaitGroup
	turns atomic.Int64
	more  chan struct{} // a turn has left messages behind
}

func (d *dispatcher) dispatch(ctx context.Context) error {
	rows, _ := d.pool.Query(ctx, `
		WITH due AS MATERIALIZED (
			SELECT id FROM webhooks w
			WHERE enabled AND has_access(workspace_id, user_id) AND busy_until <= now() AND now() >= (
				SELECT min(next_attempt_at) FROM webhook_deliveries WHERE webhook_id = w.id AND status = 'pending')
			ORDER BY busy_until LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED)
		UPDATE webhooks SET busy_until = now() + $1::interval WHERE id IN (SELECT id FROM due)
		RETURNING id, workspace_id, url,
			CASE WHEN old_secret_until > now() THEN ARRAY[secret, old_secret] ELSE ARRAY[secret] END, busy_until`,
		turnLease, maxTurns-d.turns.Load())
	receivers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[receiver])
	if err != nil {
		return fmt.Errorf("looking for due deliveries: %w", err)
	}
	for _, to := range receivers {
		d.turns.Add(1)
		d.jobs.Go(func() {
			defer d.turns.Add(-1)
			if err := d.turn(ctx, to); err != nil && ctx.Err() == nil {
				d.log.WarnContext(ctx, "a webhook's messages will be sent again", "webhook", to.ID, "error", err)
			}
		})
	}
	return nil
}

// turn sends what is due, then gives the webhook back.
func (d *dispatcher) turn(ctx context.Context, to receiver) error {
	ctx = fair.WithTenant(ctx, fair.Tenant{Workspace: to.Workspace, Background: true})
	// Clicks come in large messages, of which fewer are taken.
	rows, _ := d.pool.Query(ctx, `
		SELECT `+messageColumns+` FROM (
			SELECT *, sum(`+messageSize+`) OVER (ORDER BY next_attempt_at, id) - `+messageSize+` AS bytes_before
			FROM webhook_deliveries WHERE webhook_id = $1 AND status = 'pending' AND next_attempt_at <= now()
			ORDER BY next_attempt_at, id LIMIT $2) due
		WHERE bytes_before < 2e6 ORDER BY id`, to.ID, turnSize)
	messages, err := pgx.CollectRows(rows, pgx.RowToStructByPos[message])
	var t tally
	if err == nil {
		t = d.send(ctx, to, messages)
	}
	err = errors.Join(err, t.err, d.release(ctx, to, t))
	if err == nil && t.accepted > 0 {
		select {
		case d.more <- struct{}{}:
		default:
		}
	}
	return err
}

// tally is how a turn went.
type tally struct {
	accepted, refused int
	gone              bool
	problem           string // of the latest refusal, or of the one that said 410
	err               error
}

// send posts messages side by side, except that those about one link go one after another.
func (d *dispatcher) send(ctx context.Context, to receiver, messages []message) (t tally) {
	var queues [lanes][]message
	laneOf := map[uint64]int{}
	for i, m := range messages {
		if _, seen := laneOf[m.Link]; !seen || m.Link == 0 {
			laneOf[m.Link] = i % lanes
		}
		queues[laneOf[m.Link]] = append(queues[laneOf[m.Link]], m)
	}
	var (
		senders sync.WaitGroup
		mu      sync.Mutex
		end     = time.Now().Add(turnTime)
	)
	for _, queue := range queues {
		senders.Go(func() {
			for _, m := range queue {
				start := time.Now()
				if start.After(end) {
					return
				}
				o := d.post(ctx, to, m)
				if o.status == 0 && ctx.Err() != nil {
					return // cut short by our own stop, which is not the receiver's failure
				}
				err := d.record(ctx, to, m, o, time.Since(start))
				mu.Lock()
				t.add(o, err)
				mu.Unlock()
			}
		})
	}
	senders.Wait()
	return t
}

func (t *tally) add(o outcome, err error) {
	if o.problem == "" {
		t.accepted++
	} else {
		t.refused++
		if !t.gone {
			t.problem = o.problem
		}
	}
	t.gone = t.gone || o.status == http.StatusGone
	t.err = cmp.Or(t.err, err)
}

func (d *dispatcher) record(ctx context.Context, to receiver, m message, o outcome, took time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	attempts, status := m.Attempts+1, Pending
	if o.problem == "" {
		status = Delivered
	} else if attempts >= maxAttempts {
		status = Failed
	}
	d.attempts.WithLabelValues(status).Inc()
	_, err := d.pool.Exec(ctx, `
		UPDATE webhook_deliveries SET status = $3, attempts = $4, last_attempt_at = now(),
			next_attempt_at = CASE WHEN $3 = 'pending' THEN now() + $5::interval END,
			response_status = $6, error = $7, duration_ms = $8
		WHERE webhook_id = $1 AND id = $2 AND status = 'pending'`,
		to.ID, m.Delivery, status, attempts, backOff(attempts, o.retryAfter), o.status, o.problem, took.Milliseconds())
	if err != nil {
		return fmt.Errorf("recording a delivery: %w", err)
	}
	return nil
}

// release ends the turn, unless its lease ran out and another process has taken over. What the turn found out
// about the receiver is dropped if the webhook has got another URL meanwhile.
func (d *dispatcher) release(ctx context.Context, to receiver, t tally) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	var pause time.Duration
	if t.refused == turnSize {
		pause = rest
	}
	_, err := d.pool.Exec(ctx, `
		UPDATE webhooks SET busy_until = now() + $3::interval,
			failing_since = CASE WHEN url <> $7 THEN failing_since WHEN $4 THEN NULL
				WHEN $5 <> '' THEN coalesce(failing_since, now()) ELSE failing_since END,
			failure = CASE WHEN url = $7 AND $5 <> '' THEN $5 ELSE failure END,
			enabled = enabled AND NOT ($6 AND url = $7)
		WHERE id = $1 AND busy_until = $2`, to.ID, to.Lease, pause, t.accepted > 0 && !t.gone, t.problem, t.gone, to.URL)
	if err != nil {
		return fmt.Errorf("ending a webhook's turn: %w", err)
	}
	return nil
}
