package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/backup"
	"hoplog/internal/platform/feed"
	"hoplog/internal/platform/watermark"
)

// maxLag is far above the second or two that a click or a change normally takes.
const maxLag = time.Minute

func (p Patient) notRunning(variable string) finding {
	return fail("not running on "+p.Data, "Start `hoplog up`, or give its --data folder, or set "+variable+".")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func unreachable(err error, variable string) finding {
	return fail(err.Error(), "Check "+variable+", and that the server is up and Hoplog has run on it once.")
}

func schema(stored, known int64) finding {
	state := fmt.Sprintf("the schema has version %d, and this release has %d", stored, known)
	if stored > known {
		return fail(state, "Run the newer release here too.")
	}
	return warn(state, "Restart Hoplog, which migrates it.")
}

func (p Patient) postgres(ctx context.Context) finding {
	if p.Pool == nil {
		return p.notRunning("HOPLOG_POSTGRES_URL")
	}
	stored, err := backup.PostgresSchema(ctx, p.Pool)
	var (
		version          string
		standby, durable bool
		used, limit      int
	)
	if err == nil {
		err = p.Pool.QueryRow(ctx, `
			SELECT current_setting('server_version'), pg_is_in_recovery(),
			       current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off',
			       (SELECT sum(numbackends) FROM pg_stat_database), current_setting('max_connections')::int`,
		).Scan(&version, &standby, &durable, &used, &limit)
	}
	switch known, _ := backup.KnownSchemas(); {
	case err != nil:
		return unreachable(err, "HOPLOG_POSTGRES_URL")
	case standby:
		return fail("this server is a replica", "Point HOPLOG_POSTGRES_URL at the primary, or promote this server.")
	case stored != known:
		return schema(stored, known)
	case !durable:
		return fail("a crash can lose links that were acknowledged", "Turn fsync and synchronous_commit on.")
	case used > limit*8/10:
		return warn(fmt.Sprintf("%d of %d connections are in use", used, limit), "Raise max_connections, or put PgBouncer in front.")
	}
	return well("version %s, %d of %d connections in use", version, used, limit)
}

func (p Patient) replica(ctx context.Context, replica *pgxpool.Pool) finding {
	head, err := feed.Head(ctx, replica)
	if err != nil {
		return unreachable(err, "HOPLOG_POSTGRES_REPLICA_URLS")
	}
	var missing int64
	var lag time.Duration
	const behind = `SELECT count(*), coalesce(now() - min(at), '0') FROM changes WHERE seq > $1`
	if p.Pool == nil || p.Pool.QueryRow(ctx, behind, head.Seq).Scan(&missing, &lag) != nil {
		return warn("its lag is unknown", "Bring the primary back.")
	}
	if lag > maxLag {
		return warn(fmt.Sprintf("%d changes and %s behind, so the primary answers in its place", missing, lag.Round(time.Second)),
			"Look at pg_stat_replication on the primary, and at the replica's log.")
	}
	return well("%d changes behind", missing)
}

func (p Patient) clickHouse(ctx context.Context) finding {
	if log := filepath.Join(p.Data, "clickhouse.log"); p.House == nil && p.Pool != nil && exists(log) {
		return fail("not running on "+p.Data, "Hoplog's own log and "+log+" say why. Hoplog starts it once that is mended.")
	}
	if p.House == nil {
		return p.notRunning("HOPLOG_CLICKHOUSE_URL")
	}
	stored, _, err := backup.ClickHouseSchema(ctx, p.House)
	if err != nil {
		return unreachable(err, "HOPLOG_CLICKHOUSE_URL")
	}
	if _, known := backup.KnownSchemas(); stored != known {
		return schema(stored, known)
	}
	var version string
	var free, total uint64
	err = p.House.QueryRow(ctx, `SELECT version(), filesystemAvailable(), filesystemCapacity()`).Scan(&version, &free, &total)
	if err != nil {
		return unreachable(err, "HOPLOG_CLICKHOUSE_URL")
	}
	return room("its data; version "+version, free, total)
}

func (p Patient) kafka(ctx context.Context) finding {
	ends, err := p.Topic.Consumer(nil, slog.Default(), nil).Ends(ctx)
	if err != nil {
		return fail(err.Error(), "Check HOPLOG_KAFKA_BROKERS and the login. Meanwhile clicks wait in the redirectors' journals.")
	}
	return well("the topic has %d partitions", len(ends))
}

func (p Patient) clicks(ctx context.Context) finding {
	asOf, err := watermark.Read(ctx, p.Pool)
	var (
		now                            time.Time
		redirectors, stuck, unreadable int
	)
	if err == nil {
		err = p.Pool.QueryRow(ctx, `
			SELECT now(), count(*), count(*) FILTER (WHERE sent_until < now() - $1::interval),
			       (SELECT count(*) FROM unreadable_records)
			FROM journals`, maxLag).Scan(&now, &redirectors, &stuck, &unreadable)
	}
	state := fmt.Sprintf("statistics are %s behind; redirectors: %d", now.Sub(asOf).Round(time.Second), redirectors)
	switch {
	case err != nil:
		return warn("their lag is unknown", "See to Postgres first.")
	case stuck > 0:
		return fail(fmt.Sprintf("%s, of which %d cannot empty their journals", state, stuck),
			"Their logs say why: Kafka, or without Kafka ClickHouse, does not take their clicks.")
	case now.Sub(asOf) > maxLag:
		return fail(state, "Start an aggregator, or read its log. If it is busy with a backlog, add another.")
	case redirectors == 0:
		return warn(state, "Start a redirector.")
	case unreadable > 0:
		return warn(fmt.Sprintf("%s; %d records were not counted", state, unreadable),
			"The Postgres table unreadable_records says why. Empty it afterwards.")
	}
	return well("%s", state)
}
