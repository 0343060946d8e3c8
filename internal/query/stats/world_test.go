package stats_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/click"
	"hoplog/internal/command/conversions"
	"hoplog/internal/link"
	"hoplog/internal/pipeline/mirror"
	"hoplog/internal/platform/clickhouse"
	"hoplog/internal/platform/feed"
	"hoplog/internal/query/stats"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var site = link.Site{Scheme: "https", Host: "s.test"}

type testLink struct {
	id, workspace uint64
	domain        string
	tags          []string
}

type testClick struct {
	link    testLink
	time    time.Time
	visitor uint64
	values  map[string]string // by dimension
	sales   []float64
}

// A world is two databases, and what a test has put in them.
type world struct {
	*stats.Service
	t      *testing.T
	url    string
	pool   *pgxpool.Pool
	db     *clickhouse.DB
	mirror *mirror.Links
	random *rand.Rand
	links  []testLink
	clicks []testClick
	batch  uint64
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, url: testenv.ClickHouse(t), pool: testenv.Pool(t), random: rand.New(rand.NewPCG(1, 2))}
	w.db = w.open("")
	testenv.Must(t, w.db.Migrate(t.Context(), w.pool))
	w.Service, w.mirror = stats.New(w.pool, w.db, site), mirror.NewLinks(w.pool, w.db)
	for id := range uint64(12) {
		w.links = append(w.links, testLink{
			id: id + 1, workspace: 1 + id/10, domain: []string{"", "", "a.test"}[id%3],
			tags: [][]string{{}, {"spring"}, {"spring", awkward}, {awkward}}[id%4],
		})
		l := w.links[id]
		w.changeLink(l.id, `
			INSERT INTO links (id, workspace_id, domain, tags, codes, aliases, url, title, imported_clicks, created_at,
				updated_at, version, archived, password_hash, created_by, terms)
			VALUES ($1, $2, $3, $4, $5, '{}', 'https://example.com/', '', 0, now(), now(), 1, false, '', '', '')`,
			l.workspace, l.domain, l.tags, []string{fmt.Sprint("c", l.id)})
	}
	testenv.Must(t, w.mirror.Sync(t.Context()))
	return w
}

// open returns another connection to the world's ClickHouse, with settings given as a query string.
func (w *world) open(settings string) *clickhouse.DB {
	separator := "?"
	if strings.Contains(w.url, "?") {
		separator = "&"
	}
	db, err := clickhouse.Open(w.url + separator + settings)
	testenv.Must(w.t, err)
	w.t.Cleanup(func() { db.Close() })
	return db
}

// changeLink runs a statement about the link $1, as a change in the feed.
func (w *world) changeLink(id uint64, sql string, args ...any) {
	var batch pgx.Batch
	feed.Begin(&batch)
	batch.Queue(sql, append([]any{id}, args...)...)
	feed.Commit(&batch, nil, []uint64{id}, new(int64))
	testenv.Must(w.t, w.pool.SendBatch(w.t.Context(), &batch).Close())
}

// awkward is text that must stay text.
const awkward = `it's \ "@v0" ? $1 {a:String} ü`

func valuesOf(dimension string) []string {
	switch dimension {
	case "bot":
		return []string{"", "", "", "", click.Crawler, click.Head}
	case "device":
		return []string{click.Desktop, click.Mobile}
	case "channel":
		return []string{click.Search, click.Direct}
	case "trigger":
		return []string{"link", "qr"}
	case "country", "browser", "os":
		return []string{"", "DE", "NP"}
	case "referrer", "language":
		return []string{"", "de", "fr"}
	}
	return []string{"", "a", "A", awkward}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// addClicks stores n random clicks as one settled batch, and reports sales for some.
func (w *world) addClicks(n int, at func() time.Time) {
	ctx := w.t.Context()
	w.batch++
	batch, err := w.db.PrepareBatch(ctx, "INSERT INTO clicks (workspace, link, time, code, visitor, nonce, batch, position, "+
		strings.Join(stats.Dimensions(), ", ")+")")
	testenv.Must(w.t, err)
	signer := click.NewSigner([]byte("key"))
	for position := range n {
		c := testClick{link: pick(w.random, w.links), time: at(), visitor: w.random.Uint64N(700), values: map[string]string{}}
		nonce := w.random.Uint64()
		row := []any{c.link.workspace, c.link.id, c.time, fmt.Sprint("c", c.link.id), c.visitor, nonce, w.batch, uint32(position)}
		for _, dimension := range stats.Dimensions() {
			c.values[dimension] = pick(w.random, valuesOf(dimension))
			row = append(row, c.values[dimension])
		}
		testenv.Must(w.t, batch.Append(row...))
		for position%25 == 0 && len(c.sales) <= position%2 {
			c.sales = append(c.sales, float64(w.random.IntN(400))/4)
			_, _, err := conversions.New(w.pool, signer).Record(ctx, c.link.workspace, click.Report{
				ClickID: signer.Sign(c.link.id, c.time.UnixMilli(), nonce), Event: awkward,
				Amount: c.sales[len(c.sales)-1], Currency: "EUR", ExternalID: fmt.Sprint(nonce, len(c.sales)),
			})
			testenv.Must(w.t, err)
		}
		w.clicks = append(w.clicks, c)
	}
	testenv.Must(w.t, batch.Send())
	_, err = w.pool.Exec(ctx, `UPDATE last_batch SET id = $1`, w.batch)
	testenv.Must(w.t, err)
	testenv.Must(w.t, mirror.Conversions(ctx, w.pool, w.db))
}

// merge gives every click its rollups now, as background merges do in time.
func (w *world) merge() { testenv.Must(w.t, w.db.Exec(w.t.Context(), "OPTIMIZE TABLE clicks FINAL")) }

// valuesIn returns what a click has for any dimension, spelled as links store it.
func (c testClick) valuesIn(dimension string) []string {
	switch dimension {
	case "link":
		return []string{strconv.FormatUint(c.link.id, 10)}
	case "domain":
		return []string{c.link.domain}
	case "tag":
		if len(c.link.tags) == 0 {
			return []string{""}
		}
		return c.link.tags
	}
	return []string{c.values[dimension]}
}

func (w *world) where(keep func(testClick) bool) []testClick {
	return slices.DeleteFunc(slices.Clone(w.clicks), func(c testClick) bool { return !keep(c) })
}

func (c testClick) is(traffic stats.Traffic) bool {
	return traffic == stats.All || (c.values["bot"] != "") == (traffic == stats.Bots)
}

// ranks reports whether a click brings its visitor and its values into the statistics of some traffic.
func (c testClick) ranks(traffic stats.Traffic) bool {
	return c.is(traffic) || (traffic == stats.People && len(c.sales) > 0)
}

// naive is what the figures of some clicks must be.
func naive(clicks []testClick, traffic stats.Traffic, withVisitors bool) stats.Counts {
	counts := stats.Counts{Total: uint64(len(clicks)), Outcome: stats.Outcome{Revenue: []stats.Money{}}}
	visitors, buyers := map[uint64]bool{}, map[uint64]bool{}
	var chances, converted, revenue float64
	for _, c := range clicks {
		if c.is(stats.Bots) {
			counts.Bots++
			counts.ConvertingBots += uint64(min(len(c.sales), 1))
		}
		if c.ranks(traffic) {
			if visitors[c.visitor] = true; len(c.sales) > 0 {
				buyers[c.visitor] = true
			}
		}
		if c.ranks(stats.People) {
			chances++
		}
		converted += float64(min(len(c.sales), 1))
		for _, amount := range c.sales {
			counts.Conversions++
			revenue += amount
		}
	}
	counts.Clicks, counts.ConvertingVisitors = counts.Total-counts.Bots, uint64(len(buyers))
	if withVisitors {
		counts.Visitors = new(uint64(len(visitors)))
	}
	if converted > 0 {
		counts.ConversionRate = converted / chances
	}
	if revenue > 0 {
		counts.Revenue = []stats.Money{{Currency: "EUR", Amount: revenue}}
	}
	return counts
}

func (w *world) count(sql string, args ...any) (n uint64) {
	w.t.Helper()
	testenv.Must(w.t, w.db.QueryRow(context.WithoutCancel(w.t.Context()), sql, args...).Scan(&n))
	return n
}

func everything(workspace uint64) stats.Query {
	return stats.Query{Scope: stats.Scope{Workspace: workspace}, Period: stats.AllTime(), Traffic: stats.All}
}
