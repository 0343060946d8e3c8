package ingest

import (
	"math"
	"slices"
	"time"

	"hoplog/internal/pipeline/chunk"
)

// batch is a row of click_batches. One with no chunks has no row.
type batch struct {
	id     int64
	chunks []chunk.Chunk
}

func (b batch) clicks() (n int) {
	for _, c := range b.chunks {
		n += c.Len()
	}
	return n
}

// oldest returns the time of the oldest click, as a time that Postgres can store whatever a clock has said.
func (b batch) oldest() time.Time {
	oldest := int64(math.MaxInt64)
	for _, c := range b.chunks {
		for at := range c.Times() {
			oldest = min(oldest, at)
		}
	}
	return time.UnixMilli(max(0, min(oldest, time.Now().UnixMilli())))
}

// month is a UTC month in Unix milliseconds, and so a partition of the clicks. Its end is outside it.
type month struct{ start, end int64 }

func monthOf(at int64) month {
	year, number, _ := time.UnixMilli(at).UTC().Date()
	start := time.Date(year, number, 1, 0, 0, 0, 0, time.UTC)
	return month{start.UnixMilli(), start.AddDate(0, 1, 0).UnixMilli()}
}

func (m month) holds(at int64) bool { return m.start <= at && at < m.end }

// months returns the months that the batch has clicks in, in the order of their first clicks.
func (b batch) months() (months []month) {
	var current month
	for _, c := range b.chunks {
		for at := range c.Times() {
			if current.holds(at) {
				continue
			}
			if current = monthOf(at); !slices.Contains(months, current) {
				months = append(months, current)
			}
		}
	}
	return months
}
