package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
)

// DamageAdvice says what to do about a Damage.
const DamageAdvice = "Check the disk. Then restore a backup, or run `hoplog accept-loss` to go on without these rows."

// Part is a piece of a table that ClickHouse has taken out of it. Its files stay in the table's folder "detached".
type Part struct {
	Table     string `ch:"table"`
	Name      string `ch:"name"`
	Partition string `ch:"partition"` // for clicks, the month as YYYYMM
}

func (p Part) String() string { return p.Table + "/" + p.Name }

// Damage is what ClickHouse has lost without reporting an error.
type Damage struct {
	MissingClicks int64
	Parts         []Part
}

// String returns "" if nothing is lost.
func (d Damage) String() string {
	var faults []string
	if d.MissingClicks > 0 {
		faults = append(faults, fmt.Sprint("clicks missing from ClickHouse: ", d.MissingClicks))
	}
	if len(d.Parts) > 0 {
		faults = append(faults, fmt.Sprint("damaged parts that statistics leave out: ", d.Parts))
	}
	return strings.Join(faults, "; ")
}

// FindDamage is cheap, and reads no clicks.
func (db *DB) FindDamage(ctx context.Context, pool *pgxpool.Pool) (d Damage, err error) {
	if d.MissingClicks, err = db.MissingClicks(ctx, pool); err != nil {
		return d, err
	}
	d.Parts, err = db.DamagedParts(ctx)
	return d, err
}

// DamagedParts lists the parts of clicks, conversions and links that ClickHouse could not read at a start. It leaves
// their rows out of every answer, and reports no error.
func (db *DB) DamagedParts(ctx context.Context) (parts []Part, err error) {
	err = db.Select(ctx, &parts, `
		SELECT table, name, ifNull(partition_id, '') AS partition FROM system.detached_parts
		WHERE database = currentDatabase() AND table IN ('clicks', 'conversions', 'links') AND reason LIKE 'broken%'
		ORDER BY table, name`)
	if err != nil && !IsDenied(err) { // a managed server may keep the list to itself
		return nil, fmt.Errorf("look for damaged parts in ClickHouse: %w", err)
	}
	return parts, nil
}

// DropParts deletes the files of parts that DamagedParts has listed.
func (db *DB) DropParts(ctx context.Context, parts []Part) error {
	for _, p := range parts {
		err := db.Exec(ctx, `ALTER TABLE `+p.Table+` DROP DETACHED PART ? SETTINGS allow_drop_detached = 1`, p.Name)
		if err != nil {
			return fmt.Errorf("delete the damaged part %s: %w", p, err)
		}
	}
	return nil
}

// FirstCorruptPart reads the clicks and conversions, and returns the first part whose checksums are wrong, or nil.
// ClickHouse compares only the sizes of files when it starts, so such a part is still in its table.
func (db *DB) FirstCorruptPart(ctx context.Context) (*Part, error) {
	for _, table := range []string{"conversions", "clicks"} {
		var results []struct {
			Name    string `ch:"part_path"`
			Passed  uint8  `ch:"is_passed"`
			Message string `ch:"message"`
		}
		err := db.Select(ctx, &results, `CHECK TABLE `+table+` SETTINGS check_query_single_value_result = 0`)
		if err != nil {
			return nil, fmt.Errorf("verify the table %s: %w", table, err)
		}
		for _, result := range results {
			if result.Passed == 0 {
				return &Part{Table: table, Name: result.Name}, nil
			}
		}
	}
	return nil, nil
}
