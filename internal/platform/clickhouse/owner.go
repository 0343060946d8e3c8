package clickhouse

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/platform/identity"
)

// The faults that Check finds.
var (
	ErrForeign = errors.New("this ClickHouse database belongs to another installation than this Postgres does: " +
		"bring back the Postgres that goes with it, or give this one an empty ClickHouse database")
	ErrEmptied = errors.New("this ClickHouse database is new, but this installation has stored clicks before: " +
		"bring back the database or folder that holds them, or run `hoplog accept-loss` to go on without them")
)

var errUnclaimed = errors.New("ClickHouse is not yet known to be this installation's, and migrated")

// Check returns ErrForeign or ErrEmptied unless this is the database for the clicks of pool's installation, or can
// become it.
func (db *DB) Check(ctx context.Context, pool *pgxpool.Pool) error {
	self, err := identity.Read(ctx, pool)
	if err != nil {
		return err
	}
	switch owner, err := db.owner(ctx); {
	case err != nil || owner == self.ID:
		return err
	case owner != 0:
		return ErrForeign
	}

	// A database without an owner is new, or was made by the first release.
	var hasClicks, hadClicks bool
	err = db.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM clicks)`).Scan(&hasClicks)
	if hasClicks && self.CreatedAt != nil {
		return ErrForeign
	}
	if !isMissing(err) {
		return err
	}
	if err := pool.QueryRow(ctx, `SELECT id > 0 FROM last_batch`).Scan(&hadClicks); err != nil || !hadClicks {
		return err
	}
	return ErrEmptied
}

// owner returns the id of the installation that has claimed the database, or 0.
func (db *DB) owner(ctx context.Context) (id uint32, err error) {
	if err := db.QueryRow(ctx, `SELECT id FROM owner`).Scan(&id); err != nil && !isMissing(err) {
		return 0, fmt.Errorf("read the owner of the ClickHouse database: %w", err)
	}
	return id, nil
}

// isClaimed returns errUnclaimed unless all that claim does for an installation is in place.
func (db *DB) isClaimed(ctx context.Context, id uint32) error {
	var claimed bool
	err := db.QueryRow(ctx, `SELECT id = ? AND EXISTS (SELECT 1 FROM visitor_key) FROM owner`, id).Scan(&claimed)
	if isMissing(err) || (err == nil && !claimed) {
		return errUnclaimed
	}
	return err
}

// claim records the owner, and copies the key of the visitor ids from Postgres.
func (db *DB) claim(ctx context.Context, pool *pgxpool.Pool, id uint32) error {
	for _, statement := range []string{
		// The owner is kept in a view, which has no parts that could be damaged.
		fmt.Sprintf(`CREATE VIEW IF NOT EXISTS owner AS SELECT toUInt32(%d) AS id`, id),
		`CREATE TABLE IF NOT EXISTS visitor_key (k0 UInt64, k1 UInt64) ENGINE = MergeTree ORDER BY tuple()
			SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`,
	} {
		if err := db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := db.isClaimed(ctx, id); !errors.Is(err, errUnclaimed) {
		return err
	}
	var key []byte
	if err := pool.QueryRow(ctx, `SELECT value FROM secrets WHERE name = 'visitor-id'`).Scan(&key); err != nil {
		return err
	}
	// The key travels as data, which no query log records.
	insert, err := db.PrepareBatch(ctx, `INSERT INTO visitor_key`)
	if err != nil {
		return err
	}
	defer insert.Close()
	if err := insert.Append(binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[8:])); err != nil {
		return err
	}
	return insert.Send()
}
