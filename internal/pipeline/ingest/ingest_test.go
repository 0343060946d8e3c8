package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"hoplog/internal/click"
	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/pipeline/enrich"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/geo"
	"hoplog/internal/platform/watermark"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func newIngester(t testing.TB) *Ingester {
	pool := testenv.Pool(t)
	house, err := clickhouse.Open(testenv.ClickHouse(t))
	testenv.Must(t, err)
	t.Cleanup(func() { _ = house.Close() })
	testenv.Must(t, house.Migrate(t.Context(), pool))
	return New(pool, house, enrich.New(&geo.DB{}, 512<<10), slog.New(slog.DiscardHandler), prometheus.NewRegistry())
}

// peer returns another aggregator's ingester.
func (in *Ingester) peer(pool *pgxpool.Pool) *Ingester {
	return New(pool, in.house, enrich.New(&geo.DB{}, 512<<10), in.log, prometheus.NewRegistry())
}

// stream returns n clicks of a new source, each by another visitor.
func stream(n int) chunk.Chunk { return streamOf(n, func(int, *click.Event) {}) }

// streamOf lets a test change each click.
func streamOf(n int, change func(i int, e *click.Event)) chunk.Chunk {
	c, frame := chunk.Chunk{Source: rand.Uint64()}, make([]byte, chunk.MaxFrame)
	for i := range n {
		e := &click.Event{
			Time: time.Now().UnixMilli(), Workspace: 1, Link: rand.Uint64N(10_000), Code: "aB3dE9x", Visitor: rand.Uint64(),
			Network:   netip.AddrFrom4([4]byte{byte(rand.Uint32()), byte(rand.Uint32()), 113}),
			UserAgent: fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36", rand.IntN(140)),
			Referrer:  fmt.Sprintf("site%d.example", rand.IntN(200)), Language: "en-US,en;q=0.9",
		}
		change(i, e)
		size := chunk.PutFrame(frame, c.Source, c.End, e)
		c.Frames, c.End = append(c.Frames, frame[:size]...), c.End+uint64(size)
	}
	return c
}

func encode(chunks ...chunk.Chunk) (records [][]byte) {
	for _, c := range chunks {
		if len(c.Frames) > 0 {
			records = append(records, c.Encode())
		}
	}
	return records
}

func (in *Ingester) wantClicks(t *testing.T, want uint64) {
	t.Helper()
	var rows, visitors, ids uint64
	testenv.Must(t, in.house.QueryRow(t.Context(), `SELECT count(), uniqExact(visitor), uniqExact(batch, position) FROM clicks`).
		Scan(&rows, &visitors, &ids))
	if rows != want || visitors != want || ids != want {
		t.Fatalf("%d rows hold %d different clicks under %d ids, want %d", rows, visitors, ids, want)
	}
	if left, err := in.unfinished(t.Context(), 0); len(left) > 0 || err != nil {
		t.Fatalf("unfinished batches %v, %v", left, err)
	}
}

// crashAfterTaking leaves a batch as an aggregator does that dies before its insert.
func (in *Ingester) crashAfterTaking(t *testing.T, c chunk.Chunk) batch {
	t.Helper()
	b, _, err := in.take(t.Context(), []piece{{c, c.Encode()}})
	testenv.Must(t, err)
	return b
}

// forgetTokens does what a power cut, or a long run of other inserts, does to ClickHouse's deduplication.
func (in *Ingester) forgetTokens(t *testing.T) {
	t.Helper()
	testenv.Must(t, in.house.Exec(t.Context(), `ALTER TABLE clicks MODIFY SETTING non_replicated_deduplication_window = 0`))
}

func TestSpansAgreeWithASetOfPositions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set spans
		var model [41]bool
		covers := func(s spans, position int64) bool {
			i, _ := slices.BinarySearch(s, position+1)
			return i%2 == 1
		}
		for range 12 {
			start := rapid.Int64Range(0, 39).Draw(t, "start")
			end := rapid.Int64Range(start+1, min(start+12, 40)).Draw(t, "end")
			fresh := set.add(start, end)
			for p := range int64(len(model)) {
				added := start <= p && p < end
				if covers(fresh, p) != (added && !model[p]) || covers(set, p) != (added || model[p]) {
					t.Fatalf("position %d: set %v, fresh %v", p, set, fresh)
				}
				model[p] = model[p] || added
			}
			for _, s := range []spans{set, fresh} {
				if !slices.IsSorted(s) || len(slices.Compact(slices.Clone(s))) != len(s) {
					t.Fatalf("%v is not in its shortest form", s)
				}
			}
		}
	})
}

func TestAggregatorsThatHoldTheSameClicksInAnyCutCountThemOnce(t *testing.T) {
	in := newIngester(t)
	a, b := stream(1000), stream(1000)
	var group errgroup.Group
	for seed := range uint64(3) {
		group.Go(func() error {
			peer, random := in.peer(in.pool), rand.New(rand.NewPCG(seed, 0))
			part := func(c chunk.Chunk) chunk.Chunk {
				from := random.Uint64N(c.End)
				return c.Slice(from, from+c.End/8)
			}
			for range 5 {
				if err := peer.Send(t.Context(), encode(part(a), part(b), part(a))); err != nil {
					return err
				}
			}
			return peer.Send(t.Context(), encode(b, a, a))
		})
	}
	testenv.Must(t, group.Wait())
	in.wantClicks(t, 2000)

	in.forgetTokens(t)
	testenv.Must(t, in.Send(t.Context(), encode(a, b)))
	in.wantClicks(t, 2000)
}

func TestBatchesUnderWayAtOnceCountTheClicksThatTheyShareOnce(t *testing.T) {
	in, a, b := newIngester(t), stream(500), stream(500)
	in.batchSize = 1
	testenv.Must(t, in.Send(t.Context(), encode(a, a, b.Slice(0, b.End/2), b, a, b)))
	in.wantClicks(t, 1000)
}

func TestTheLedgerKeepsOneStretchForASource(t *testing.T) {
	in, c := newIngester(t), stream(500)
	var ones []chunk.Chunk
	for at := uint64(0); at < c.End; at = ones[len(ones)-1].End {
		ones = append(ones, c.Slice(at, at+1))
	}
	rand.Shuffle(len(ones), func(i, j int) { ones[i], ones[j] = ones[j], ones[i] })
	testenv.Must(t, in.Send(t.Context(), encode(ones[:250]...)))
	testenv.Must(t, in.Send(t.Context(), encode(ones[250:]...)))
	in.wantClicks(t, 500)
	var taken []int64
	testenv.Must(t, in.pool.QueryRow(t.Context(), `SELECT taken FROM click_sources`).Scan(&taken))
	if !slices.Equal(taken, []int64{0, int64(c.End)}) {
		t.Fatalf("the ledger holds %v", taken)
	}
}

func TestAnotherAggregatorFinishesACrashedOnesBatch(t *testing.T) {
	for name, crash := range map[string]func(t *testing.T, in *Ingester, b batch){
		"before the insert": func(*testing.T, *Ingester, batch) {},
		"after the insert":  func(t *testing.T, in *Ingester, b batch) { testenv.Must(t, in.insertNew(t.Context(), b)) },
		"ClickHouse kept the rows and lost the token": func(t *testing.T, in *Ingester, b batch) {
			testenv.Must(t, in.insertNew(t.Context(), b))
			in.forgetTokens(t)
		},
		"ClickHouse kept the token and lost the rows": func(t *testing.T, in *Ingester, b batch) {
			testenv.Must(t, in.insertNew(t.Context(), b))
			testenv.Must(t, in.house.Exec(t.Context(), `ALTER TABLE clicks DELETE WHERE visitor != 0 SETTINGS mutations_sync = 1`))
		},
	} {
		t.Run(name, func(t *testing.T) {
			in, c := newIngester(t), stream(10)
			b := in.crashAfterTaking(t, c)
			crash(t, in, b)
			if settled, err := watermark.Settled(t.Context(), in.pool); err != nil || settled >= uint64(b.id) {
				t.Errorf("batch %d is unfinished, but %d is settled; %v", b.id, settled, err)
			}
			testenv.Must(t, in.peer(in.pool).Send(t.Context(), encode(c)))
			in.wantClicks(t, 10)
			if settled, err := watermark.Settled(t.Context(), in.pool); err != nil || settled != uint64(b.id) {
				t.Errorf("batch %d is finished, but %d is settled; %v", b.id, settled, err)
			}
		})
	}
}

func TestAnAbandonedBatchIsFinishedThoughItsClicksNeverComeAgain(t *testing.T) {
	in := newIngester(t)
	in.crashAfterTaking(t, stream(10))
	_, err := in.pool.Exec(t.Context(), `UPDATE click_batches SET taken_at = taken_at - interval '1 minute'`)
	testenv.Must(t, err)
	testenv.Must(t, in.peer(in.pool).Send(t.Context(), encode(stream(5))))
	in.wantClicks(t, 15)
}

func TestTwoInsertsOfOneBatchCountOnce(t *testing.T) {
	in := newIngester(t)
	b := in.crashAfterTaking(t, stream(10))
	testenv.Must(t, in.insertNew(t.Context(), b))
	testenv.Must(t, in.insertNew(t.Context(), b))
	_, err := in.forget(t.Context(), b.id)
	testenv.Must(t, err)
	in.wantClicks(t, 10)
}

// freezer stops an aggregator at the end of its next query.
type freezer func()

func (freezer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (f freezer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) { f() }

func TestAnAggregatorFrozenPastTheDeduplicationWindowInsertsNothing(t *testing.T) {
	t.Run("before its check", func(t *testing.T) {
		zombie, c := newIngester(t), stream(10)
		b := zombie.crashAfterTaking(t, c)
		zombie.forgetTokens(t)
		testenv.Must(t, zombie.peer(zombie.pool).Send(t.Context(), encode(c)))
		testenv.Must(t, zombie.insertNew(t.Context(), b))
		zombie.wantClicks(t, 10)
	})
	t.Run("after its check", func(t *testing.T) {
		in, c := newIngester(t), stream(10)
		in.forgetTokens(t)
		config := in.pool.Config()
		config.ConnConfig.Tracer = freezer(func() {
			testenv.Must(t, in.peer(in.pool).Send(t.Context(), encode(c)))
			testenv.Eventually(t, func() error {
				var open uint64
				testenv.Must(t, in.house.QueryRow(t.Context(),
					`SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND current_database = currentDatabase()`).Scan(&open))
				if open > 0 {
					return fmt.Errorf("%d inserts are open", open)
				}
				return nil
			})
		})
		pool, err := pgxpool.NewWithConfig(t.Context(), config)
		testenv.Must(t, err)
		defer pool.Close()
		b, zombie := in.crashAfterTaking(t, c), in.peer(pool)
		zombie.patience = time.Second
		if err := zombie.insertNew(t.Context(), b); err == nil {
			t.Error("ClickHouse waited for the frozen aggregator")
		}
		in.wantClicks(t, 10)
	})
}

func TestUnreadableRecordsAreSetAsideOnceAndBlockNothing(t *testing.T) {
	in, good := newIngester(t), stream(10).Encode()
	for range 2 {
		testenv.Must(t, in.Send(t.Context(), [][]byte{nil, []byte("junk"), good, good[:len(good)/2]}))
	}
	in.wantClicks(t, 10)
	var aside int
	testenv.Must(t, in.pool.QueryRow(t.Context(), `SELECT count(*) FROM unreadable_records`).Scan(&aside))
	if aside != 3 {
		t.Fatalf("%d records were set aside", aside)
	}
}

// BenchmarkSend times a click's way from a record to ClickHouse's disk.
func BenchmarkSend(b *testing.B) {
	in := newIngester(b)
	var records [][]byte
	for left := b.N; left > 0; left -= 2500 {
		records = append(records, stream(min(left, 2500)).Encode())
	}
	b.ResetTimer()
	testenv.Must(b, in.Send(b.Context(), records))
}
