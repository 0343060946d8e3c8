package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hoplog/internal/platform/clickhouse"
)

// verifyTime bounds the reading of all clicks.
const verifyTime = checkTimeout / 2

// storage checks that ClickHouse holds this installation's clicks, and all of them.
func (p Patient) storage(ctx context.Context) finding {
	err := p.House.Check(ctx, p.Pool)
	if errors.Is(err, clickhouse.ErrForeign) || errors.Is(err, clickhouse.ErrEmptied) {
		state, advice, _ := strings.Cut(err.Error(), ": ")
		return fail(state, "Statistics are off, and new clicks wait, until you "+advice+".")
	}
	var damage clickhouse.Damage
	if err == nil {
		damage, err = p.House.FindDamage(ctx, p.Pool)
	}
	if err != nil {
		return warn("not checked: "+err.Error(), "See to Postgres and ClickHouse first.")
	}
	if loss := damage.String(); loss != "" {
		return fail(loss, clickhouse.DamageAdvice)
	}
	return p.checksums(ctx)
}

func (p Patient) checksums(ctx context.Context) finding {
	ctx, cancel := context.WithTimeout(ctx, verifyTime)
	defer cancel()
	began := time.Now()
	corrupt, err := p.House.FirstCorruptPart(ctx)
	switch {
	case err != nil && time.Since(began) >= verifyTime:
		return well("no click is missing; there are too many clicks to verify here, but CHECK TABLE clicks can")
	case clickhouse.IsDenied(err):
		return well("no click is missing; Hoplog's ClickHouse user may not verify checksums")
	case err != nil:
		return fail(err.Error(), "Read ClickHouse's log, and restore a backup if the table is gone.")
	case corrupt != nil:
		return fail(fmt.Sprintf("the part %s is corrupt, so queries that read it fail", corrupt), fmt.Sprintf(
			"Check the disk. Then restore a backup, or run ALTER TABLE %s DROP PART '%s' and `hoplog accept-loss`.",
			corrupt.Table, corrupt.Name))
	}
	return well("no click is missing, and no part is damaged")
}
