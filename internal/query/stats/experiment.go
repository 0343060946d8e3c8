package stats

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
)

const (
	// falseWinners is the highest share of tests in which one of several equal variants may win.
	falseWinners = 0.05
	// Visitors are counted exactly up to exactVisitors, and estimated to within visitorsError above.
	exactVisitors = 4096
	visitorsError = 0.01
)

// Experiment is the state of an A/B test.
type Experiment struct {
	Arms   []Arm  `json:"arms" doc:"The variants that have visitors, the highest rate first. No rule or fallback is one."`
	Winner string `json:"winner,omitzero" doc:"The variant whose rate is above every other's, at 95% confidence."`
}

// Arm is one variant of an A/B test.
type Arm struct {
	Variant            string  `json:"variant"`
	Visitors           uint64  `json:"visitors"`
	ConvertingVisitors uint64  `json:"converting_visitors"`
	Rate               float64 `json:"rate" doc:"converting_visitors over visitors."`
	Low                float64 `json:"low" doc:"The lower end of the rate's 95% Wilson interval."`
	High               float64 `json:"high" doc:"Its upper end."`
}

// experiment judges the rows that are variants of the query's link. It returns nil if there are none.
func (s *Service) experiment(ctx context.Context, q Query, rows []Row) (*Experiment, error) {
	id := cmp.Or(q.Scope.Link, q.Link)
	if len(rows) == 0 || id == 0 || q.Scope.HideConversions {
		return nil, nil
	}
	found, _ := s.pool.Query(ctx, `
		SELECT variant->>'name' FROM links, jsonb_array_elements(options->'variants') AS variant
		WHERE workspace_id = $1 AND id = $2`, q.Scope.Workspace, id)
	names, err := pgx.CollectRows(found, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("reading the variants of a link: %w", err)
	}
	var arms []Arm
	for _, row := range rows {
		if slices.Contains(names, row.Value) {
			arms = append(arms, Arm{Variant: row.Value, Visitors: *row.Visitors, ConvertingVisitors: row.ConvertingVisitors})
		}
	}
	if arms == nil {
		return nil, nil
	}
	return new(Judge(arms)), nil
}

// Judge works out the rates of some arms, each of which has visitors, and looks for a winner. It counts visitors and
// not clicks, because a visitor always gets the same variant.
//
// The leader wins if it beats every other arm in a one-sided Fisher's exact test. Any of the arms could have led, so
// the level is divided by their number (Bonferroni's correction).
func Judge(arms []Arm) Experiment {
	for i := range arms {
		a := &arms[i]
		a.Rate = float64(a.ConvertingVisitors) / float64(a.Visitors)
		a.Low, a.High = wilson(a.Rate, float64(a.Visitors))
	}
	slices.SortStableFunc(arms, func(a, b Arm) int { return cmp.Compare(b.Rate, a.Rate) })
	e := Experiment{Arms: arms}
	level := falseWinners / float64(len(arms))
	if len(arms) > 1 && !slices.ContainsFunc(arms[1:], func(other Arm) bool { return fisher(arms[0], other) > level }) {
		e.Winner = arms[0].Variant
	}
	return e
}

// wilson returns the 95% score interval of a rate that was seen in n trials.
func wilson(rate, n float64) (low, high float64) {
	const z = 1.96
	centre, spread := rate+z*z/(2*n), z*math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	// Rounding errors must not move an end off a rate of exactly 0 or 1.
	return min(max(0, (centre-spread)/(1+z*z/n)), rate), max(min(1, (centre+spread)/(1+z*z/n)), rate)
}

// fisher returns the chance that the leader has at least its share of the converting visitors if both arms are
// equally good. It is the tail of a hypergeometric distribution.
func fisher(leader, other Arm) (p float64) {
	n, m := float64(leader.Visitors), float64(other.Visitors)
	if max(n, m) > exactVisitors {
		// In a very large test, the error of the estimates alone would make a winner.
		n = math.Ceil(n * (1 + visitorsError))
	}
	k, rest := float64(leader.ConvertingVisitors), float64(other.ConvertingVisitors)
	if k/n <= rest/m {
		return 1
	}
	// Each term moves one more converting visitor to the leader. They shrink, so the sum ends when they are negligible.
	term := math.Exp(logChoose(n, k) + logChoose(m, rest) - logChoose(n+m, k+rest))
	for ; term > p*1e-6; k, rest = k+1, rest-1 {
		p += term
		term *= (n - k) * rest / ((k + 1) * (m - rest + 1))
	}
	return p
}

func logChoose(n, k float64) float64 {
	logFactorial := func(x float64) float64 {
		value, _ := math.Lgamma(x + 1)
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
