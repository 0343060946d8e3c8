// Package webhooks tells other programs about links, clicks and conversions, as the Standard Webhooks specification
// describes. Every event is in Postgres before it is sent, and is sent until a receiver accepts it or three days
// have passed: at least once, always under the same id. Any number of processes may run the Service.
//
// Methods that take a workspace act on it alone.
package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/platform/fair"
)

// The events.
const (
	LinkCreated         = "link.created"
	LinkUpdated         = "link.updated"
	LinkDeleted         = "link.deleted"
	ClicksRecorded      = "clicks.recorded"
	ConversionsRecorded = "conversions.recorded"

	testEvent = "webhook.test"
)

const (
	maxWebhooks    = 20 // in one workspace
	maxDescription = 200
	secretOverlap  = 24 * time.Hour

	webhookColumns = `id, url, description, events, enabled, created_at, failing_since,
		CASE WHEN failing_since IS NULL THEN '' ELSE failure END,
		CASE WHEN enabled AND failing_since IS NULL THEN 'active' WHEN enabled THEN 'failing'
			WHEN failing_since IS NOT NULL AND failure = '` + goneProblem + `' THEN 'gone' ELSE 'paused' END,
		(SELECT count(*) FROM (SELECT FROM webhook_deliveries d WHERE d.webhook_id = w.id AND status = 'pending' LIMIT 10000) p)`
)

// Config is what a Service needs from the rest of the program.
type Config struct {
	Addresses AddressRule
	Present   func(*link.Link) any // the form in which the API shows a link
	Sources   map[string]Source    // for ClicksRecorded and ConversionsRecorded
}

// Service keeps webhooks and, while Run is running, delivers to them.
type Service struct {
	Config
	pool     *pgxpool.Pool
	log      *slog.Logger
	client   *http.Client
	encoders *fair.Semaphore[uint64] // a workspace's messages are built one at a time, which leaves others the processors
	attempts *prometheus.CounterVec
}

// New returns a Service on a migrated database.
func New(pool *pgxpool.Pool, log *slog.Logger, metrics prometheus.Registerer, config Config) *Service {
	return &Service{
		Config: config, pool: pool, log: log, client: newClient(config.Addresses), encoders: fair.New[uint64](maxTurns, 1),
		attempts: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "hoplog_webhook_attempts_total",
			Help: "Attempts to deliver an event, by the status in which they left it: delivered, pending or failed.",
		}, []string{"status"}),
	}
}

// Webhook is a receiver and the events that it wants.
type Webhook struct {
	ID           uint64     `json:"id,string"`
	URL          string     `json:"url"`
	Description  string     `json:"description"`
	Events       []string   `json:"events"`
	Enabled      bool       `json:"enabled"`
	CreatedAt    time.Time  `json:"created_at"`
	FailingSince *time.Time `json:"failing_since,omitzero" doc:"Since when the receiver has accepted nothing."`
	Failure      string     `json:"failure,omitzero" doc:"Why the latest attempt failed."`
	State        string     `json:"state" enum:"active,failing,paused,gone" doc:"gone: the receiver answered 410, which disabled the webhook."`
	Pending      int        `json:"pending" doc:"Messages that wait to be sent, counted up to 10,000."`
}

// Amendment holds the settings to change. A nil field keeps its value.
type Amendment struct {
	URL         *string  `json:"url,omitzero"`
	Description *string  `json:"description,omitzero" example:"To the CRM"`
	Events      []string `json:"events,omitzero"`
	Enabled     *bool    `json:"enabled,omitzero" doc:"What happens while it is disabled is not sent."`
}

func (s *Service) check(e Amendment) (Amendment, error) {
	if e.URL != nil {
		url, err := link.Policy{}.Destination("url", *e.URL)
		if err != nil {
			return e, err
		}
		// Only a courtesy: the rule is enforced on each connection, when a name has been resolved.
		host, _ := link.Split(url)
		if addr, err := netip.ParseAddr(strings.Trim(link.Hostname(host), "[]")); err == nil && !s.Addresses.Permits(addr) {
			return e, fault.Field(fault.Invalid, "url", "%v", errAddress)
		}
		e.URL = &url
	}
	if e.Description != nil {
		text, err := account.ParseText("description", *e.Description, maxDescription)
		if err != nil {
			return e, err
		}
		e.Description = &text
	}
	if e.Events != nil {
		known := []string{LinkCreated, LinkUpdated, LinkDeleted, ClicksRecorded, ConversionsRecorded}
		if len(e.Events) == 0 || slices.ContainsFunc(e.Events, func(event string) bool { return !slices.Contains(known, event) }) {
			return e, fault.Field(fault.Invalid, "events", "must hold one or more of %s", strings.Join(known, ", "))
		}
		e.Events = slices.DeleteFunc(known, func(event string) bool { return !slices.Contains(e.Events, event) })
	}
	return e, nil
}

// Create adds a webhook for what happens from now on, and returns it with its signing secret.
func (s *Service) Create(
	ctx context.Context, who account.Principal, url, description string, events []string,
) (Webhook, string, error) {
	workspace := who.Workspace
	e, err := s.check(Amendment{URL: &url, Description: &description, Events: append([]string{}, events...)})
	if err != nil {
		return Webhook{}, "", err
	}
	key, secret := newSecret()
	id, err := s.write(ctx, workspace, func(tx pgx.Tx) (id uint64, err error) {
		if _, err := tx.Exec(ctx, `SELECT FROM workspaces WHERE id = $1 FOR NO KEY UPDATE`, workspace); err != nil {
			return 0, err
		}
		err = tx.QueryRow(ctx, `
			INSERT INTO webhooks (workspace_id, url, description, events, secret, user_id)
			SELECT $1, $2, $3, $4, $5, (SELECT id FROM users WHERE id = $7)
			WHERE (SELECT count(*) FROM webhooks WHERE workspace_id = $1) < $6
			RETURNING id`, workspace, e.URL, e.Description, e.Events, key, maxWebhooks, who.User).Scan(&id)
		if errors.Is(err, pgx.ErrNoRows) {
			return 0, fault.New(fault.Conflict, "the limit of %d webhooks is reached", maxWebhooks)
		}
		return id, err
	})
	if err != nil {
		return Webhook{}, "", fmt.Errorf("creating a webhook: %w", err)
	}
	hook, err := s.Get(ctx, workspace, id)
	return hook, secret, err
}

func newSecret() (key []byte, shown string) {
	key = make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return key, "whsec_" + base64.StdEncoding.EncodeToString(key)
}

func noWebhook() error { return fault.New(fault.NotFound, "there is no such webhook") }

// List returns the workspace's webhooks, oldest first.
func (s *Service) List(ctx context.Context, workspace uint64) ([]Webhook, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+webhookColumns+` FROM webhooks w WHERE workspace_id = $1 ORDER BY id`, workspace)
	hooks, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Webhook])
	if err != nil {
		return nil, fmt.Errorf("listing webhooks: %w", err)
	}
	return hooks, nil
}

// Get returns one webhook.
func (s *Service) Get(ctx context.Context, workspace, id uint64) (Webhook, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+webhookColumns+` FROM webhooks w WHERE workspace_id = $1 AND id = $2`, workspace, id)
	hook, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Webhook])
	if errors.Is(err, pgx.ErrNoRows) {
		return Webhook{}, noWebhook()
	}
	if err != nil {
		return Webhook{}, fmt.Errorf("reading a webhook: %w", err)
	}
	return hook, nil
}

// Update changes a webhook. Giving a URL, or enabling it, also ends the wait of deliveries that have failed. A new
// URL, or enabling one that was disabled, starts its state afresh.
func (s *Service) Update(ctx context.Context, who account.Principal, id uint64, e Amendment) (Webhook, error) {
	workspace := who.Workspace
	e, err := s.check(e)
	if err != nil {
		return Webhook{}, err
	}
	_, err = s.write(ctx, workspace, func(tx pgx.Tx) (uint64, error) {
		tag, err := tx.Exec(ctx, `
			UPDATE webhooks SET url = coalesce($3, url), description = coalesce($4, description),
				events = coalesce($5, events), enabled = coalesce($6, enabled),
				failing_since = CASE WHEN url <> $3 OR ($6 AND NOT enabled) THEN NULL ELSE failing_since END,
				user_id = CASE WHEN url <> $3 OR ($6 AND NOT enabled) THEN (SELECT id FROM users WHERE id = $7) ELSE user_id END
			WHERE workspace_id = $1 AND id = $2`, workspace, id, e.URL, e.Description, e.Events, e.Enabled, who.User)
		if err == nil && tag.RowsAffected() == 0 {
			err = noWebhook()
		}
		return id, err
	})
	if err == nil && (e.URL != nil || e.Enabled != nil && *e.Enabled) {
		_, err = s.pool.Exec(ctx, `UPDATE webhook_deliveries SET next_attempt_at = created_at
			WHERE webhook_id = $1 AND status = 'pending' AND next_attempt_at > now()`, id)
	}
	if err != nil {
		return Webhook{}, fmt.Errorf("changing a webhook: %w", err)
	}
	return s.Get(ctx, workspace, id)
}

// RotateSecret returns a new signing secret. For a day, messages are signed with the previous one as well.
func (s *Service) RotateSecret(ctx context.Context, workspace, id uint64) (Webhook, string, error) {
	key, secret := newSecret()
	_, err := s.pool.Exec(ctx, `UPDATE webhooks SET secret = $3, old_secret = secret, old_secret_until = now() + $4::interval
		WHERE workspace_id = $1 AND id = $2`, workspace, id, key, secretOverlap)
	if err != nil {
		return Webhook{}, "", fmt.Errorf("changing a webhook's secret: %w", err)
	}
	hook, err := s.Get(ctx, workspace, id)
	return hook, secret, err
}

// Delete removes a webhook, with its log and all that it had yet to be sent.
func (s *Service) Delete(ctx context.Context, workspace, id uint64) error {
	tag, err := s.pool.Exec(ctx, `DELETE FROM webhooks WHERE workspace_id = $1 AND id = $2`, workspace, id)
	if err != nil {
		return fmt.Errorf("deleting a webhook: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return noWebhook()
	}
	return nil // the deliveries are out of reach now, and go with the next sweep
}
