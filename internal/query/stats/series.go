package stats

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Series is a period's figures, interval by interval.
type Series struct {
	Coverage
	Interval Interval `json:"interval"`
	Items    []Point  `json:"items" doc:"One for every interval that overlaps the period, with or without clicks."`
	Previous []Point  `json:"previous,omitempty" doc:"For each item that has begun, as much time one period earlier."`
}

// Point is the figures of one interval, or of the part of it that lies in the period and has passed.
type Point struct {
	Start time.Time `json:"start" doc:"The start of the interval."`
	From  time.Time `json:"from" doc:"The start of the part that is counted."`
	To    time.Time `json:"to" doc:"The first instant after that part."`
	State string    `json:"state" enum:"whole,partial,running,future" doc:"Partial if the period cuts the interval."`
	Counts
}

// The states of a Point.
const (
	whole   = "whole"
	partial = "partial"
	running = "running"
	future  = "future"
)

// Series counts the query's clicks by interval and, with compare, those of the previous period. Visitors need the
// raw rows, so they are counted only on request.
func (s *Service) Series(ctx context.Context, q Query, interval Interval, visitors, compare bool) (series Series, err error) {
	series.Interval = interval
	if series.Coverage, err = s.prepare(ctx, &q, false); err != nil {
		return series, err
	}
	if series.Items, err = q.Period.points(interval, time.Now()); err != nil {
		return series, err
	}
	if err := s.count(ctx, q, series.Items, visitors); err != nil || !compare {
		return series, err
	}
	if series.Previous = q.Period.earlierPoints(interval, series.Items); len(series.Previous) > 0 {
		q.Period = Period{From: series.Previous[0].From, To: series.Previous[len(series.Previous)-1].To}
	}
	return series, s.count(ctx, q, series.Previous, visitors)
}

// points divides a period into intervals.
func (p Period) points(interval Interval, now time.Time) ([]Point, error) {
	starts, err := p.starts(interval)
	now = storable(now.In(p.To.Location()))
	points := make([]Point, len(starts))
	for i, start := range starts {
		point := Point{Start: start, From: start, To: interval.start(start, 1), State: whole}
		if point.From.Before(p.From) {
			point.From, point.State = p.From, partial
		}
		if point.To.After(p.To) {
			point.To, point.State = p.To, partial
		}
		if point.From.After(now) {
			point.State = future
		} else if point.To.After(now) {
			point.To, point.State = now, running
		}
		points[i] = point
	}
	return points, err
}

// earlierPoints moves points back by the length of the period, so that two days of a week are compared with two days,
// and a morning with a morning.
func (p Period) earlierPoints(interval Interval, points []Point) (earlier []Point) {
	length := p.To.Sub(p.From)
	if p.days > 0 {
		length = p.From.Sub(addDays(p.From, -p.days))
	}
	back := func(t time.Time) time.Time {
		moved := t.Add(-length)
		if p.days > 0 && interval != Minute && interval != Hour {
			moved = addDays(t, -p.days).Add(t.Sub(addDays(t, 0))) // days stay days when the clocks change
		}
		if moved.After(p.From) {
			return p.From // the previous period was shorter by a change of the clocks
		}
		return storable(moved)
	}
	for _, point := range points {
		if point.State == future {
			break
		}
		moved := Point{Start: back(point.Start), From: back(point.From), To: back(point.To), State: partial}
		if point.State == whole {
			moved.State = whole
		}
		earlier = append(earlier, moved)
	}
	return earlier
}

// count fills in the Counts of points that together cover the query's period.
func (s *Service) count(ctx context.Context, q Query, points []Point, visitors bool) error {
	if len(points) == 0 {
		return nil
	}
	starts := make([]time.Time, len(points))
	for i, point := range points {
		starts[i] = point.Start
	}
	key, grain := intervalKey(starts)
	rows, err := s.groups(ctx, q, grouping{grain: grain, key: key, visitors: visitors})
	found := map[string]Counts{}
	for _, row := range rows {
		found[row.Value] = row.Counts
	}
	for i, start := range starts {
		counts, ok := found[intervalName(start)]
		if !ok {
			counts = sums{}.counts(q, Outcome{}, visitors)
		}
		points[i].Counts = counts
	}
	return err
}

// intervalKey returns an expression that gives the name of a click's interval, and the rollups that can answer it.
// ClickHouse is handed the starts and so needs to know nothing of time zones.
func intervalKey(starts []time.Time) (string, grain) {
	names := make([]string, len(starts))
	for i, start := range starts {
		names[i] = intervalName(start)
	}
	millis, g := "toInt64(quarter) * 1000", byQuarter
	if slices.ContainsFunc(starts, func(t time.Time) bool { return !startsQuarter(t) }) {
		millis, g = "toUnixTimestamp64Milli(time)", byRow
	}
	return fmt.Sprintf("roundDown(%s, CAST('[%s]', 'Array(Int64)'))", millis, strings.Join(names, ",")), g
}

func intervalName(start time.Time) string { return strconv.FormatInt(start.UnixMilli(), 10) }
