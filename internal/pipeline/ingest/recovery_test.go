package ingest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"hoplog/internal/click"
	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/platform/identity"
	"hoplog/internal/platform/watermark"
	"hoplog/internal/testenv"
)

func (in *Ingester) inPostgres(t *testing.T, sql string) {
	t.Helper()
	_, err := in.pool.Exec(t.Context(), sql)
	testenv.Must(t, err)
}

// loseRows leaves the tokens of the rows behind, as a kill of ClickHouse can.
func (in *Ingester) loseRows(t *testing.T, condition string) {
	t.Helper()
	testenv.Must(t, in.house.Exec(t.Context(),
		`ALTER TABLE clicks DELETE WHERE `+condition+` SETTINGS mutations_sync = 1`))
}

func TestABatchOfTwoMonthsIsCountedOnceWhateverACrashKeptOfIt(t *testing.T) {
	in := newIngester(t)
	newYear := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	for _, keepsTokens := range []bool{true, false} {
		for _, lost := range []string{"toYear(time) = 2099", "toYear(time) = 2100", "toYear(time) > 0", "toYear(time) = 0"} {
			t.Run(fmt.Sprintf("tokens kept %t, lost %s", keepsTokens, lost), func(t *testing.T) {
				testenv.Must(t, in.house.Exec(t.Context(), `TRUNCATE TABLE clicks`))
				c := streamOf(10, func(i int, e *click.Event) { e.Time = newYear - int64(i%2) })
				testenv.Must(t, in.insertNew(t.Context(), in.crashAfterTaking(t, c)))
				in.loseRows(t, lost)
				if !keepsTokens {
					in.forgetTokens(t)
				}
				testenv.Must(t, in.Send(t.Context(), encode(c)))
				in.wantClicks(t, 10)
			})
		}
	}
}

func TestABatchIsKeptUntilItsRowsAreSeen(t *testing.T) {
	in, c := newIngester(t), stream(10)
	b := in.crashAfterTaking(t, c)
	for range tokens {
		testenv.Must(t, in.insertAgain(t.Context(), b))
		in.loseRows(t, "visitor != 0")
	}
	if err := in.Send(t.Context(), encode(c)); err == nil || !strings.Contains(err.Error(), "none of its rows") {
		t.Errorf("with every token used up and no row stored: %v", err)
	}
	in.forgetTokens(t)
	testenv.Must(t, in.Send(t.Context(), encode(c)))
	in.wantClicks(t, 10)
}

func TestAsOfWaitsForAnAbandonedBatch(t *testing.T) {
	in, c := newIngester(t), stream(10)
	asOf := func() int64 {
		at, err := watermark.Read(t.Context(), in.pool)
		testenv.Must(t, err)
		return at.UnixMilli()
	}
	in.crashAfterTaking(t, c)
	in.inPostgres(t, `UPDATE watermark SET as_of = now() + '1 minute';
		UPDATE click_batches SET taken_at = now() - interval '1 minute'`)
	if asOf() > c.First().Time {
		t.Error("as_of has passed clicks that are not in ClickHouse")
	}
	testenv.Must(t, in.FinishAbandoned(t.Context()))
	if in.wantClicks(t, 10); asOf() <= c.First().Time {
		t.Error("as_of still waits for a finished batch")
	}
}

func TestAnotherInstallationsClicksAreSetAside(t *testing.T) {
	in := newIngester(t)
	self, err := identity.Read(t.Context(), in.pool)
	testenv.Must(t, err)
	yesterday := func(installation uint32) chunk.Chunk {
		return streamOf(5, func(_ int, e *click.Event) { e.Time, e.Installation = e.Time-24*3600_000, installation })
	}
	own, foreign, firstRelease := yesterday(self.ID), yesterday(self.ID^2), yesterday(0)
	testenv.Must(t, in.Send(t.Context(), encode(foreign, own, firstRelease)))
	in.wantClicks(t, 5)
	var aside int
	testenv.Must(t, in.pool.QueryRow(t.Context(),
		`SELECT count(*) FROM unreadable_records WHERE reason LIKE '%another installation%'`).Scan(&aside))
	if aside != 2 {
		t.Errorf("%d records were set aside, want 2", aside)
	}

	in.inPostgres(t, `UPDATE identity SET created_at = NULL`) // as in a database that the first release made
	testenv.Must(t, in.Send(t.Context(), encode(foreign, firstRelease)))
	in.wantClicks(t, 10)
}

func TestClicksThatVanishAreMissedAndErasedOnesAreNot(t *testing.T) {
	in := newIngester(t)
	wantMissing := func(when string, want int64) {
		t.Helper()
		for range 2 { // the second count goes on from the first
			if got, err := in.house.MissingClicks(t.Context(), in.pool); got != want || err != nil {
				t.Fatalf("%s: %d clicks are missing, want %d; %v", when, got, want, err)
			}
		}
	}
	store := func(year, clicks int) {
		at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
		testenv.Must(t, in.Send(t.Context(), encode(streamOf(clicks, func(_ int, e *click.Event) { e.Time = at }))))
	}
	wantMissing("at first", 0)
	for year := 2101; year <= 2104; year++ {
		store(year, 100)
	}
	onItsWay := stream(10)
	in.crashAfterTaking(t, onItsWay)
	wantMissing("with a batch on its way", 0)
	in.loseRows(t, "toYear(time) = 2101")
	wantMissing("after an erasure", 0)
	testenv.Must(t, in.Send(t.Context(), encode(onItsWay)))
	wantMissing("after the batch", 0)

	testenv.Must(t, in.house.Exec(t.Context(), `ALTER TABLE clicks DROP PARTITION 210201`))
	store(2105, 200)
	wantMissing("after a loss and more clicks", 100)
	in.loseRows(t, "toYear(time) = 2103")
	wantMissing("after another erasure", 100)
	testenv.Must(t, in.house.AcceptLoss(t.Context(), in.pool))
	wantMissing("once the loss is accepted", 0)
}
