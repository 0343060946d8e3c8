package ingest

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"hoplog/internal/click"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/pipeline/enrich"
	"hoplog/internal/platform/geo"
	"hoplog/internal/testenv"
)

const ownUTM = "utm_campaign=own&utm_term=own"

func noise(n int) string {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[rand.IntN(len(letters))]
	}
	return string(text)
}

// visitWith makes e a visit to link 1 with a query of the visitor's.
func visitWith(e *click.Event, query string) {
	e.Link, e.UTM, e.VisitorUTM = 1, query+"&"+ownUTM, len(query)+1
	e.Time = time.Date(2100, 1, 1, 12, 0, 0, 0, time.UTC).UnixMilli() // quotas begin anew at midnight
}

func (in *Ingester) send(t *testing.T, c chunk.Chunk) {
	t.Helper()
	var pieces []chunk.Chunk
	for at := c.Start; at < c.End; at = pieces[len(pieces)-1].End {
		pieces = append(pieces, c.Slice(at, at+chunk.MaxFrames/2))
	}
	testenv.Must(t, in.Send(t.Context(), encode(pieces...)))
}

func (in *Ingester) number(t *testing.T, sql string) (n uint64) {
	t.Helper()
	testenv.Must(t, in.house.QueryRow(t.Context(), sql).Scan(&n))
	return n
}

// flood sends clicks whose every visitor-chosen value is random, and returns what each costs on disk with its rollups.
func (in *Ingester) flood(t *testing.T, clicks int, oneNetwork bool) (bytes uint64) {
	t.Helper()
	for range 2 { // rollups are made when two parts merge
		in.send(t, streamOf(clicks/2, func(_ int, e *click.Event) {
			visitWith(e, fmt.Sprintf("utm_source=%s&utm_medium=%s&utm_campaign=%s&utm_term=%s&utm_content=%s",
				noise(255), noise(255), noise(255), noise(255), noise(255)))
			e.Referrer, e.Language = noise(250), fmt.Sprintf("%c%c%c", 'a'+rand.IntN(26), 'a'+rand.IntN(26), 'a'+rand.IntN(26))
			if oneNetwork {
				e.Network = netip.MustParseAddr("203.0.113.0")
			}
		}))
	}
	testenv.Must(t, in.house.Exec(t.Context(), `OPTIMIZE TABLE clicks FINAL`))
	in.wantClicks(t, uint64(clicks))
	bytes = in.number(t, `SELECT sum(bytes_on_disk) FROM system.parts
		WHERE database = currentDatabase() AND table = 'clicks' AND active`)
	t.Logf("%d clicks cost %d bytes each", clicks, bytes/uint64(clicks))
	return bytes / uint64(clicks)
}

func TestAFloodOfRandomValuesIsCountedButNotStored(t *testing.T) {
	clicks := rig.Size(10_000, 100_000)
	t.Run("without a limit", func(t *testing.T) {
		in := newIngester(t)
		in.enricher = enrich.New(&geo.DB{}, 0)
		if bytes := in.flood(t, clicks/10, true); bytes < 1500 {
			t.Errorf("the flood costs only %d bytes a click, so it tests nothing", bytes)
		}
	})
	for _, flood := range []struct {
		name       string
		oneNetwork bool
		maxBytes   uint64 // for each click
		maxValues  uint64
		realKept   uint64 // of a real campaign's 10 clicks
	}{{"from one network", true, 60, 200, 10}, {"from many networks", false, 400, 2100, 8}} {
		t.Run(flood.name, func(t *testing.T) {
			in := newIngester(t)
			if bytes := in.flood(t, clicks, flood.oneNetwork); bytes > flood.maxBytes {
				t.Errorf("a click costs %d bytes, want at most %d", bytes, flood.maxBytes)
			}
			for _, group := range []string{"referrer", "utm_source, utm_medium, utm_campaign", "utm_term, utm_content"} {
				if values := in.number(t, `SELECT uniqExact(`+group+`) FROM clicks`); values > flood.maxValues {
					t.Errorf("%d values of %s are stored", values, group)
				}
			}

			name := "real-" + noise(250) // too long for what a flood leaves of a quota
			in.send(t, streamOf(10, func(_ int, e *click.Event) {
				visitWith(e, "utm_source="+name+"&utm_medium="+name+"&utm_campaign="+name)
				e.Referrer = name
			}))
			in.send(t, streamOf(10, func(_ int, e *click.Event) {
				visitWith(e, "utm_source="+noise(255)+"&utm_medium="+noise(255))
			}))
			for condition, want := range map[string]uint64{
				`utm_campaign LIKE 'real-%' AND referrer LIKE 'real-%'`: flood.realKept,
				`utm_campaign = 'own'`: 10,
				`utm_term = 'own'`:     20,
			} {
				if got := in.number(t, `SELECT count() FROM clicks WHERE `+condition); got != want {
					t.Errorf("%d clicks have %s, want %d", got, condition, want)
				}
			}
		})
	}
}
