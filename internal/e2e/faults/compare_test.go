package faults

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/testenv"
)

// audit is the result of a comparison.
type audit struct {
	findings
	checked map[string]int
	missing []int // the numbers of the lost clicks
	// slowestCreate is among those made while a redirector was dead or frozen, and Postgres and the API were well.
	slowestCreate time.Duration
}

// compare waits for the pipeline, and judges all that has happened since the last comparison. Traffic has stopped.
func (w *world) compare(t *testing.T) *audit {
	t.Helper()
	testenv.Must(t, w.drain())
	a := &audit{checked: map[string]int{}}
	w.mu.Lock()
	defer w.mu.Unlock()
	testenv.Must(t, errors.Join(w.compareClicks(a), w.compareRollups(a), w.compareLinks(a), w.compareClaims(a)))
	for _, s := range w.suspicions {
		if !w.disturbed(s.from, s.to, s.excuses...) {
			a.add(s.kind, "from %s for %v: %s", s.from.Format("15:04:05.000"), s.to.Sub(s.from), s.detail)
		}
	}
	for _, create := range w.creates {
		if w.disturbed(create.from, create.to, "redirector-1", "redirector-2") && !w.disturbed(create.from, create.to, "postgres", w.API.Name) {
			a.slowestCreate = max(a.slowestCreate, create.to.Sub(create.from))
		}
	}
	a.checked["writes acknowledged"] = w.writes
	w.compared, w.writes, w.suspicions, w.creates, w.claims = len(w.visits), 0, nil, nil, nil
	return a
}

func (w *world) wantClean(t *testing.T) *audit {
	t.Helper()
	a := w.compare(t)
	if len(a.count) > 0 {
		t.Errorf("promises were broken:\n%s", &a.findings)
	}
	for _, s := range w.Services() {
		if strings.Contains(s.Log(), "ClickHouse has lost data") {
			t.Errorf("%s has reported lost data; see its log", s.Name)
		}
	}
	return a
}

// compareClicks reads every row. Earlier comparisons' visits may not gain rows either.
func (w *world) compareClicks(a *audit) error {
	rows, err := w.house.Query(w.ctx, `SELECT toInt64OrDefault(utm_content, toInt64(-1)), code FROM clicks`)
	if err != nil {
		return err
	}
	defer rows.Close()
	counted := make([]bool, len(w.visits))
	for rows.Next() {
		var number int64
		var code string
		if err := rows.Scan(&number, &code); err != nil {
			return err
		}
		switch {
		case number < 0 || number >= int64(len(counted)) || w.visits[number].outcome == refused || code != linkCode(w.visits[number].link):
			a.add(invented, "visit %d on %s", number, code)
		case counted[number]:
			a.add(doubled, "visit %d", number)
		default:
			counted[number] = true
		}
	}
	for number, v := range w.visits {
		if v.outcome == redirected && !counted[number] {
			a.add(lost, "visit %d", number)
			a.missing = append(a.missing, number)
			w.visits[number].outcome = refused // reported once
		}
		switch {
		case number < w.compared:
		case v.outcome == redirected:
			a.checked["redirects received"]++
		case v.outcome == unanswered && counted[number]:
			a.checked["visits with no answer, counted once"]++
		case v.outcome == unanswered:
			a.checked["visits with no answer, not counted"]++
		}
	}
	return rows.Err()
}

// compareRollups runs each projection's own query twice: on the projection, and on the rows.
func (w *world) compareRollups(a *audit) error {
	var rollups []struct {
		Name  string `ch:"name"`
		Query string `ch:"query"`
	}
	err := w.house.Select(w.ctx, &rollups, `
		SELECT name, query FROM system.projections WHERE database = currentDatabase() AND table = 'clicks' AND type = 'Aggregate'`)
	if err != nil || len(rollups) == 0 {
		return errors.Join(errors.New("found no rollups"), err)
	}
	if err := w.house.Exec(w.ctx, `OPTIMIZE TABLE clicks FINAL`); err != nil { // a part gets its projections when it is merged
		return err
	}
	for _, rollup := range rollups {
		// The bytes of a sketch depend on the order in which it was filled; its estimate does not.
		query := regexp.MustCompile(`\w+State\(\w+\)`).ReplaceAllString(rollup.Query, "finalizeAggregation($0)")
		query = strings.Replace(query, " GROUP BY", " FROM clicks GROUP BY", 1)
		var digests [2]uint64
		for i, settings := range []string{
			"optimize_use_projections = 0",
			fmt.Sprintf("force_optimize_projection_name = '%s', preferred_optimize_projection_name = '%[1]s'", rollup.Name),
		} {
			err := w.house.QueryRow(w.ctx, fmt.Sprintf(`SELECT sum(cityHash64(*)) FROM (%s) SETTINGS %s`, query, settings)).Scan(&digests[i])
			if err != nil {
				return fmt.Errorf("rollup %s: %w", rollup.Name, err)
			}
		}
		if a.checked["rollups compared"]++; digests[0] != digests[1] {
			a.add(rollupWrong, "%s", rollup.Name)
		}
	}
	return nil
}

func (w *world) compareLinks(a *audit) error {
	stored := map[string]string{}
	var code, url string
	rows, _ := w.primary.Load().Query(w.ctx, `SELECT code, url FROM codes JOIN links ON id = link_id WHERE code LIKE 'churn-%'`)
	if _, err := pgx.ForEachRow(rows, []any{&code, &url}, func() error { stored[code] = url; return nil }); err != nil {
		return err
	}
	for code, allowed := range w.links {
		if !slices.Contains(allowed, stored[code]) {
			a.add(writeLost, "%s leads to %q, want %q", code, stored[code], allowed)
		}
	}
	return nil
}

func (w *world) compareClaims(a *audit) error {
	for _, c := range w.claims {
		final, err := w.clicksBefore(w.ctx, c.asOf)
		if err != nil {
			return err
		}
		if a.checked["as_of values checked"]++; final != c.clicks {
			a.add(asOfPremature, "%s came with %d of the %d clicks before it", c.asOf.Format("15:04:05.000"), c.clicks, final)
		}
	}
	return nil
}
