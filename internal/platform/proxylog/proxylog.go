// Package proxylog remembers where X-Forwarded-For has come from without being believed. That is the sign of a proxy
// that the operator has not named, behind which all visitors count as one.
//
// Any process may notice it and any other may report it, so it is kept in Postgres. The sender may be a visitor and not
// a proxy, so only its network is kept.
package proxylog

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/time/rate"

	"hoplog/internal/click"
	"hoplog/internal/platform/background"
)

const (
	maxNetworks = 10
	keepFor     = 24 * time.Hour
	// pause is the least time between two writes of one process, however many requests arrive.
	pause = 5 * time.Second
)

// Advice tells the operator what to do about a Sighting.
const Advice = "If that is your proxy, add its address to HOPLOG_TRUSTED_PROXIES and restart Hoplog. " +
	"Until then, its visitors share one address: one count, one country and one limit on wrong passwords."

// Sighting is a network from which an untrusted peer has sent X-Forwarded-For.
type Sighting struct {
	Network string    `json:"network" doc:"The peer's address, cut to /24 or /48." example:"10.0.3.0/24"`
	SeenAt  time.Time `json:"seen_at" doc:"About when it last did so."`
}

// Log is safe for concurrent use.
type Log struct {
	pool  *pgxpool.Pool
	noted chan netip.Prefix
}

// New returns a Log. It stores nothing unless Run runs.
func New(pool *pgxpool.Pool) *Log { return &Log{pool: pool, noted: make(chan netip.Prefix, 1)} }

// Note reports a peer. It neither waits nor allocates; while an earlier report is waiting, this one is dropped.
func (l *Log) Note(peer netip.Addr) {
	select {
	case l.noted <- click.NetworkOf(peer):
	default:
	}
}

// Run logs and stores what is noted, until ctx ends.
func (l *Log) Run(ctx context.Context, log *slog.Logger) error {
	hourly := rate.Sometimes{Interval: time.Hour}
	outage := background.Outage{Log: log, What: "recording an untrusted proxy"}
	for {
		select {
		case <-ctx.Done():
			return nil
		case network := <-l.noted:
			hourly.Do(func() {
				log.Warn("a peer that is not trusted sends X-Forwarded-For, which is ignored. "+Advice,
					"network", network.String())
			})
			outage.Note(ctx, l.store(ctx, network))
			background.Sleep(ctx, pause)
		}
	}
}

func (l *Log) store(ctx context.Context, network netip.Prefix) error {
	_, err := l.pool.Exec(ctx, `
		WITH oldest AS (
			DELETE FROM untrusted_proxies WHERE network IN (
				SELECT network FROM untrusted_proxies WHERE network <> $1 ORDER BY seen_at DESC OFFSET $2)
		)
		INSERT INTO untrusted_proxies (network, seen_at) VALUES ($1, now())
		ON CONFLICT (network) DO UPDATE SET seen_at = excluded.seen_at`, network, maxNetworks-1)
	return err
}

// Forget deletes the sightings that a process's trusted networks may have put right. If they have not, the next request
// brings the sighting back.
func (l *Log) Forget(ctx context.Context, trusted []netip.Prefix) error {
	_, err := l.pool.Exec(ctx, `DELETE FROM untrusted_proxies WHERE network && ANY($1::inet[])`, trusted)
	if err != nil {
		return fmt.Errorf("forgetting proxies that are now trusted: %w", err)
	}
	return nil
}

// Recent returns the sightings of the last day, the latest first.
func (l *Log) Recent(ctx context.Context) ([]Sighting, error) {
	rows, _ := l.pool.Query(ctx, `
		SELECT network::text, seen_at FROM untrusted_proxies WHERE seen_at > now() - $1::interval
		ORDER BY seen_at DESC`, keepFor)
	sightings, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Sighting])
	if err != nil {
		return nil, fmt.Errorf("listing untrusted proxies: %w", err)
	}
	for i := range sightings {
		sightings[i].SeenAt = sightings[i].SeenAt.UTC()
	}
	return sightings, nil
}
