package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/command/codes"
	"hoplog/internal/pipeline/mirror"
)

// Backup is a complete backup that this release can restore.
type Backup struct {
	dir string
	manifest
}

// Open checks a backup's folder.
func Open(dir string) (Backup, error) {
	b := Backup{dir: dir}
	text, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err == nil {
		err = json.Unmarshal(text, &b.manifest)
	}
	if err != nil {
		return b, fmt.Errorf("%s is not a complete backup: %w", dir, err)
	}
	if b.Format > format {
		return b, fmt.Errorf("a newer release of Hoplog made %s: restore it with that release", dir)
	}
	return b, b.checkKnown("the backup")
}

// Time returns when the backup was made.
func (b Backup) Time() time.Time { return b.CreatedAt }

// Restore fills a site's databases, which must be empty, from a backup. No service may be running on them.
func (s Site) Restore(ctx context.Context, b Backup) error {
	database, err := s.checkEmpty(ctx)
	if err != nil {
		return err
	}
	place, staged := s.place()
	if staged != "" {
		source := filepath.Join(b.dir, clickHouseFolder)
		if _, err := os.Stat(source); err != nil {
			return fmt.Errorf("the backup holds no clicks; if a ClickHouse server keeps them, give its --clickhouse-url and --clickhouse-place: %w", err)
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(staged), 0o700), os.Symlink(source, staged)); err != nil {
			return err
		}
		defer os.Remove(staged)
	}
	if err := s.restoreEngines(ctx, b, database, place); err != nil {
		return fmt.Errorf("the restore is incomplete; try again with a new data folder or empty databases: %w", err)
	}
	return s.copyFiles(filepath.Join(b.dir, filesFolder), s.Data)
}

func (s Site) restoreEngines(ctx context.Context, b Backup, database, place string) error {
	if err := s.execLong(ctx, "RESTORE DATABASE "+identifier(b.Database)+" AS "+identifier(database)+" FROM "+place); err != nil {
		return fmt.Errorf("restore ClickHouse: %w", err)
	}
	// Its copy of the links may be a moment ahead of Postgres.
	if err := mirror.ReloadLinks(ctx, s.House); err != nil {
		return fmt.Errorf("restore ClickHouse: %w", err)
	}
	err := s.runPostgres(ctx, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", filepath.Join(b.dir, postgresFile))
	if err != nil {
		return err
	}
	// The redirectors that were running then are not running here.
	if _, err = s.Pool.Exec(ctx, `DELETE FROM journals; DELETE FROM leases; ANALYZE`); err != nil {
		return err
	}
	return SkipLostIDs(ctx, s.Pool)
}

// SkipLostIDs keeps a database that has gone back in time from handing out again what its lost future has handed out:
// codes, which may be in print, and the ids of workspaces, whose clicks may come back from Kafka.
func SkipLostIDs(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, `
		SELECT setval('workspaces_id_seq', greatest(nextval('workspaces_id_seq'), extract(epoch FROM now())::bigint))`)
	if err != nil {
		return fmt.Errorf("moving the ids of workspaces on: %w", err)
	}
	return codes.SkipAhead(ctx, pool)
}

// checkEmpty returns the name of the ClickHouse database.
func (s Site) checkEmpty(ctx context.Context) (database string, err error) {
	var inPostgres, inClickHouse uint64
	if err := s.Pool.QueryRow(ctx, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()`).Scan(&inPostgres); err != nil {
		return "", fmt.Errorf("look into Postgres: %w", err)
	}
	err = s.House.QueryRow(ctx, `SELECT currentDatabase(), count() FROM system.tables WHERE database = currentDatabase()`).
		Scan(&database, &inClickHouse)
	if err != nil {
		return "", fmt.Errorf("look into ClickHouse: %w", err)
	}
	if inPostgres+inClickHouse > 0 {
		return "", fmt.Errorf("a restore never overwrites, and there are %d tables in Postgres and %d in ClickHouse: "+
			"name a new --data folder, or empty databases", inPostgres, inClickHouse)
	}
	return database, nil
}
