package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/identity"
	"hoplog/internal/platform/postgres"
	"hoplog/schemas"
)

const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
)

// Migrate creates the database if it is missing, marks it as belonging to pool's installation, and applies the
// migrations that it lacks. It changes nothing if [DB.Check] finds a fault.
//
// Any number of processes may call it at once: ClickHouse has no locks, so they take turns through Postgres.
func (db *DB) Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return db.migrate(ctx, pool, false)
}

// AcceptLoss is Migrate for an operator who has given up on lost clicks. It accepts an empty database in place of one
// that held clicks, deletes the parts that ClickHouse has set aside as damaged, and stops counting clicks as missing.
func (db *DB) AcceptLoss(ctx context.Context, pool *pgxpool.Pool) error {
	if err := db.migrate(ctx, pool, true); err != nil {
		return err
	}
	damaged, err := db.DamagedParts(ctx)
	if err != nil {
		return err
	}
	if err := db.DropParts(ctx, damaged); err != nil {
		return err
	}
	return db.forgetMissing(ctx, pool)
}

func (db *DB) migrate(ctx context.Context, pool *pgxpool.Pool, acceptEmpty bool) error {
	files, err := fs.Glob(schemas.ClickHouse, "clickhouse/*.sql")
	if err != nil {
		return err
	}
	self, err := identity.Read(ctx, pool)
	if err != nil {
		return err
	}
	// Asking before the lock is taken keeps a ClickHouse that is out of reach from holding up the other processes.
	version, err := db.version(ctx)
	if err != nil || (version == len(files) && db.isClaimed(ctx, self.ID) == nil) {
		return err
	}
	return postgres.Exclusively(ctx, pool, "migrate ClickHouse", func() error {
		version, err := db.version(ctx)
		if err != nil {
			return err
		}
		if version > len(files) {
			return &postgres.NewerSchemaError{Engine: "ClickHouse", Stored: int64(version), Known: int64(len(files))}
		}
		if err := db.Check(ctx, pool); err != nil && (!acceptEmpty || !errors.Is(err, ErrEmptied)) {
			return err
		}
		if err := db.prepare(ctx); err != nil {
			return fmt.Errorf("create the ClickHouse database: %w", err)
		}
		if err := db.claim(ctx, pool, self.ID); err != nil {
			return fmt.Errorf("mark the ClickHouse database as this installation's: %w", err)
		}
		for ; version < len(files); version++ {
			if err := db.apply(ctx, files[version], version+1); err != nil {
				return fmt.Errorf("migrate ClickHouse: %s: %w", files[version], err)
			}
		}
		return nil
	})
}

func (db *DB) prepare(ctx context.Context) error {
	const create = `CREATE TABLE IF NOT EXISTS migrations (version UInt32, applied_at DateTime DEFAULT now())
		ENGINE = MergeTree ORDER BY version`
	if err := db.Exec(ctx, create); Code(err) != codeUnknownDatabase {
		return err
	}
	options := db.options
	options.Auth.Database = "system"
	server, err := ch.Open(&options)
	if err != nil {
		return err
	}
	defer server.Close()
	err = server.Exec(ctx, `CREATE DATABASE IF NOT EXISTS {name:Identifier}`, ch.Named("name", db.options.Auth.Database))
	if err != nil {
		return err
	}
	return db.Exec(ctx, create)
}

// version returns 0 for a database that has not been prepared.
func (db *DB) version(ctx context.Context) (int, error) {
	var version uint32
	err := db.QueryRow(ctx, `SELECT max(version) FROM migrations`).Scan(&version)
	if err != nil && !isMissing(err) {
		return 0, fmt.Errorf("read the schema version in ClickHouse: %w", err)
	}
	return int(version), nil
}

func isMissing(err error) bool {
	return Code(err) == codeUnknownTable || Code(err) == codeUnknownDatabase
}

func (db *DB) apply(ctx context.Context, file string, version int) error {
	script, err := schemas.ClickHouse.ReadFile(file)
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.TrimSpace(string(script)), ";\n") {
		if err := db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return db.Exec(ctx, `INSERT INTO migrations (version) SELECT ?`, version)
}
