package codes

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/fault"
)

// rangeSize is how many ids a process reserves at once, and so the most that a restart wastes.
const rangeSize = 1000

// counter hands out ids that no other process has or will get. Each length of code counts on its own, so that long
// codes do not use up the short ones.
type counter struct {
	pool *pgxpool.Pool
	name string

	mu     sync.Mutex
	ranges [MaxLength + 1]struct{ next, end uint64 }
}

// next returns an id below space(length), after leaving out skip of them.
func (c *counter) next(ctx context.Context, length int, skip uint64) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.ranges[length]
	if r.next+skip < r.end {
		r.next += skip
	} else {
		end, err := c.reserve(ctx, length, skip+rangeSize)
		if err == nil && end-skip-rangeSize < r.end {
			// The counter has gone back under this process, so Postgres has failed over or has been restored.
			if err = SkipAhead(ctx, c.pool); err == nil {
				end, err = c.reserve(ctx, length, rangeSize)
			}
		}
		if err != nil {
			return 0, err
		}
		r.next, r.end = end-rangeSize, end
	}
	if r.next >= space(length) {
		return 0, fault.Field(fault.Conflict, "code_length", "must be more than %d: the %s generator has used up those codes", length, c.name)
	}
	r.next++
	return r.next - 1, nil
}

// reserve takes n ids, and returns the one after the last.
func (c *counter) reserve(ctx context.Context, length int, n uint64) (end uint64, err error) {
	err = c.pool.QueryRow(ctx, `
		INSERT INTO code_counters AS c (generator, length, next_id) VALUES ($1, $2, $3)
		ON CONFLICT (generator, length) DO UPDATE SET next_id = c.next_id + $3
		RETURNING next_id`, c.name, length, n).Scan(&end)
	if err != nil {
		return 0, fmt.Errorf("reserving ids for codes: %w", err)
	}
	return end, nil
}

// SkipAhead moves every counter past the ids that a lost future of this database has handed out. Their codes may be in
// print, and nothing says how many there are, so it leaves out at least a sixteenth of the ids that are left. The amount
// is random, up to an eighth, so that two restores of one backup do not go on from the same place.
func SkipAhead(ctx context.Context, pool *pgxpool.Pool) error {
	var spaces []uint64
	for length := 1; length <= MaxLength; length++ {
		spaces = append(spaces, space(length))
	}
	_, err := pool.Exec(ctx, `
		INSERT INTO code_counters AS c (generator, length, next_id)
		SELECT generator, length, space / 16 * (1 + random())
		FROM unnest($1::text[]) AS generator, unnest($2::bigint[]) WITH ORDINALITY AS spaces (space, length)
		ON CONFLICT (generator, length) DO UPDATE
		SET next_id = c.next_id + (greatest(($2::bigint[])[c.length] - c.next_id, 0) / 16 * (1 + random()))::bigint`,
		[]string{Counter, Sequential}, spaces)
	if err == nil {
		// Under load, the compact snowflake runs ahead of the clock. Thirty days of it are 160 million codes.
		_, err = pool.Exec(ctx, `
			UPDATE snowflake_workers SET next_tick = greatest(next_tick, $2) + 30 * 86400 * (1 + random())
			WHERE generator = $1`, SnowflakeCompact, time.Now().Unix()-epochMillis/1000)
	}
	if err != nil {
		return fmt.Errorf("moving the counters of codes on: %w", err)
	}
	return nil
}

// stride is how many sequential ids to leave out on a retry. Imported codes may fill a long run of them, which
// growing steps cross in a few attempts.
func stride(attempt, length int) uint64 {
	if attempt < 2 {
		return 0
	}
	return min(1<<(4*min(attempt-1, 6)), space(length)/1000)
}
