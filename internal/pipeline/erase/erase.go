// Package erase deletes clicks and their conversions: those that an owner asked to have erased, and those past the
// retention period. Rows are rewritten on disk, not masked, and their rollups with them. The clicks also leave the
// webhooks' queue and log.
//
// It keeps no state but the requests. Each step looks at what is left, so any number of aggregators may run it, and
// any of them may be killed.
package erase

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/watermark"
)

// Eraser deletes clicks.
type Eraser struct {
	pool *pgxpool.Pool
	db   *clickhouse.DB
}

// New returns an Eraser.
func New(pool *pgxpool.Pool, db *clickhouse.DB) *Eraser { return &Eraser{pool: pool, db: db} }

// A target is the clicks before a time. A workspace or link of 0 stands for all.
type target struct {
	Erasure   int64
	Workspace uint64
	Link      uint64
	Before    time.Time
}

// Requested takes the open requests a step further. One is done when none of its clicks is left or still on its way.
func (e *Eraser) Requested(ctx context.Context) error {
	targets, err := e.targets(ctx, `done_at IS NULL`)
	if err != nil || len(targets) == 0 {
		return err
	}
	arrived, err := watermark.Read(ctx, e.pool)
	if err != nil {
		return err
	}
	for _, t := range targets {
		gone, err := e.step(ctx, t)
		if err != nil {
			return err
		}
		if gone && !arrived.Before(t.Before) {
			if _, err := e.pool.Exec(ctx, `UPDATE erasures SET done_at = now() WHERE id = $1`, t.Erasure); err != nil {
				return fmt.Errorf("closing an erasure: %w", err)
			}
		}
	}
	return nil
}

// Sweep deletes the UTC days that ended over retentionDays ago; 0 keeps them all. It also repeats the last month's
// erasures, since a redirector that was down at the time may have sent its journal since.
func (e *Eraser) Sweep(ctx context.Context, retentionDays int) error {
	targets, err := e.targets(ctx, `done_at > now() - interval '30 days'`)
	if err != nil {
		return err
	}
	var errs []error
	if retentionDays > 0 {
		cutoff := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -retentionDays)
		targets = append(targets, target{Before: cutoff})
		errs = append(errs, e.dropSetAside(ctx, cutoff))
	}
	for _, t := range targets {
		_, err := e.step(ctx, t)
		errs = append(errs, err, e.trimWebhookLog(ctx, t))
	}
	return cmp.Or(errs...)
}

// trimWebhookLog does what a trigger does when an erasure is marked as done.
func (e *Eraser) trimWebhookLog(ctx context.Context, t target) error {
	if _, err := e.pool.Exec(ctx, `SELECT trim_webhook_log($1, $2, $3)`, t.Workspace, t.Link, t.Before); err != nil {
		return fmt.Errorf("erasing clicks from the webhook log: %w", err)
	}
	return nil
}

// dropSetAside deletes the unreadable records and damaged parts that can hold only clicks from before the cutoff.
func (e *Eraser) dropSetAside(ctx context.Context, cutoff time.Time) error {
	if _, err := e.pool.Exec(ctx, `DELETE FROM unreadable_records WHERE seen_at < $1`, cutoff); err != nil {
		return fmt.Errorf("deleting old unreadable records: %w", err)
	}
	damaged, err := e.db.DamagedParts(ctx)
	if err != nil {
		return err
	}
	return e.db.DropParts(ctx, slices.DeleteFunc(damaged, func(p clickhouse.Part) bool {
		return p.Table != "clicks" || p.Partition == "" || p.Partition >= cutoff.Format("200601")
	}))
}

func (e *Eraser) targets(ctx context.Context, condition string) ([]target, error) {
	rows, _ := e.pool.Query(ctx, `SELECT id, workspace_id, link_id, requested_at FROM erasures WHERE `+condition)
	targets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[target])
	if err != nil {
		return nil, fmt.Errorf("reading the erasures: %w", err)
	}
	return targets, nil
}

// step starts deleting what is left of a target, and reports whether nothing was.
func (e *Eraser) step(ctx context.Context, t target) (gone bool, err error) {
	// Postgres goes first: this waits for a conversion that is being copied, which the steps below then see.
	_, err = e.pool.Exec(ctx, `
		DELETE FROM conversions WHERE $1::bigint IN (0, workspace_id) AND $2::bigint IN (0, link_id) AND clicked_at < $3`,
		t.Workspace, t.Link, t.Before)
	if err != nil {
		return false, fmt.Errorf("erasing conversions: %w", err)
	}

	condition := fmt.Sprintf(`day <= '%s' AND time < fromUnixTimestamp64Micro(%d)`,
		t.Before.UTC().Format(time.DateOnly), t.Before.UnixMicro())
	if t.Workspace != 0 {
		condition += fmt.Sprintf(` AND workspace = %d`, t.Workspace)
	}
	if t.Link != 0 {
		condition += fmt.Sprintf(` AND link = %d`, t.Link)
	}
	gone = true
	for _, table := range []string{"clicks", "conversions"} {
		left, err := e.deleteRows(ctx, table, condition, fmt.Sprint(t.Before.UnixMicro()))
		if err != nil {
			return false, err
		}
		gone = gone && !left
	}
	left, err := e.deleteLinks(ctx, t)
	return gone && !left, err
}

// deleteLinks takes the links of a deleted workspace out of ClickHouse, where deleted links otherwise stay.
func (e *Eraser) deleteLinks(ctx context.Context, t target) (left bool, err error) {
	if t.Workspace == 0 || t.Link != 0 {
		return false, nil
	}
	var exists bool
	err = e.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM workspaces WHERE id = $1)`, t.Workspace).Scan(&exists)
	if err != nil || exists {
		return false, err
	}
	condition := fmt.Sprintf(`workspace = %d`, t.Workspace)
	return e.deleteRows(ctx, "links", condition, condition)
}

// deleteRows reports whether any row meets a condition. If so it starts deleting them, unless a deletion whose text
// contains mark is under way.
func (e *Eraser) deleteRows(ctx context.Context, table, condition, mark string) (left bool, err error) {
	var underWay bool
	err = e.db.QueryRow(ctx, `
		SELECT EXISTS (SELECT 1 FROM `+table+` WHERE `+condition+`),
		       EXISTS (SELECT 1 FROM system.mutations WHERE database = currentDatabase() AND table = ?
		               AND NOT is_done AND position(command, ?) > 0)`, table, mark).Scan(&left, &underWay)
	if err == nil && left && !underWay {
		err = e.db.Exec(ctx, `ALTER TABLE `+table+` DELETE WHERE `+condition)
	}
	if err != nil {
		return false, fmt.Errorf("erasing %s: %w", table, err)
	}
	return left, nil
}
