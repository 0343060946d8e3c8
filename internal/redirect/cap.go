package redirect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	capQueries       = 8    // at a time
	capQueriesQueued = 2000 // for one workspace
	capReadTimeout   = time.Second

	// A double click posts the password form twice, and the browser follows only the last answer. So the posts of one
	// form by one visitor share a place of the cap. There may be this many, within this time of the first.
	maxPosts   = 5
	postWindow = 30 * time.Second
)

var errCapReached = errors.New("the cap is reached")

// formKey identifies one visitor's copy of a link's password form. It is nil if the visit has not posted one.
// Everything that a rule could tell visitors apart by is in it, so a repeat can learn no further destination.
func formKey(t *Target, v *Visit) []byte {
	if t.features.passwordHash == "" || !v.Posted || v.Form == "" {
		return nil
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %q %q", t.link, v.event.Visitor, v.Language, v.Form))
	return sum[:]
}

// isSpent reports whether a link's cap has no place for this visit, without taking one. It only chooses between pages
// that hide the destination, so it may say false when Postgres does not answer.
func (r *Redirector) isSpent(t *Target, v *Visit) bool {
	form := formKey(t, v)
	if form == nil && t.features.capReached.Load() {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), capReadTimeout)
	defer cancel()
	release, err := r.capQueries.enter(ctx, t.workspace)
	if err != nil {
		return false
	}
	defer release()
	var reached, hasPlace bool
	err = r.Primary.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM link_caps WHERE link_id = $1 AND spent >= $2),
		       EXISTS (SELECT FROM cap_forms WHERE key = $3 AND expires_at > now() AND posts < $4)`,
		t.link, *t.features.MaxClicks, form, maxPosts).Scan(&reached, &hasPlace)
	if err != nil || !reached {
		return false
	}
	t.features.capReached.Store(true)
	return !hasPlace
}

// spend takes one place of a cap, atomically across redirectors, and reports whether there was one.
func (r *Redirector) spend(t *Target, v *Visit) (bool, error) {
	form := formKey(t, v)
	if form == nil && t.features.capReached.Load() {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	release, err := r.capQueries.enter(ctx, t.workspace)
	if err != nil {
		return false, fmt.Errorf("waiting to count a click against a cap: %w", err)
	}
	defer release()
	if form == nil {
		err = takePlace(ctx, r.Primary, t)
	} else {
		err = pgx.BeginFunc(ctx, r.Primary, func(tx pgx.Tx) error { return takePlaceOnce(ctx, tx, t, form) })
	}
	switch {
	case errors.Is(err, errCapReached):
		t.features.capReached.Store(true)
		return false, nil
	case err != nil:
		return false, fmt.Errorf("counting a click against a cap: %w", err)
	}
	return true, nil
}

type rowQuerier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func takePlace(ctx context.Context, db rowQuerier, t *Target) error {
	err := db.QueryRow(ctx, `
		INSERT INTO link_caps (link_id, spent) VALUES ($1, 1)
		ON CONFLICT (link_id) DO UPDATE SET spent = link_caps.spent + 1 WHERE link_caps.spent < $2 RETURNING spent`,
		t.link, *t.features.MaxClicks).Scan(nil)
	if errors.Is(err, pgx.ErrNoRows) {
		return errCapReached
	}
	return err
}

// takePlaceOnce takes a place unless the form has one. Its lock on the form's row makes simultaneous posts take turns,
// and the row is rolled back if there is no place.
func takePlaceOnce(ctx context.Context, tx pgx.Tx, t *Target, form []byte) error {
	var posts int
	err := tx.QueryRow(ctx, `
		INSERT INTO cap_forms AS f (key, posts, expires_at) VALUES ($1, 1, now() + $2::interval)
		ON CONFLICT (key) DO UPDATE SET
			posts = CASE WHEN f.expires_at > now() AND f.posts < $3 THEN f.posts + 1 ELSE 1 END,
			expires_at = CASE WHEN f.expires_at > now() AND f.posts < $3 THEN f.expires_at ELSE excluded.expires_at END
		RETURNING posts`, form, postWindow, maxPosts).Scan(&posts)
	if err != nil || posts > 1 {
		return err
	}
	if err := takePlace(ctx, tx, t); err != nil {
		return err
	}
	// Each new row deletes many old ones, which keeps the table small without a background job.
	_, err = tx.Exec(ctx, `
		DELETE FROM cap_forms WHERE key IN (
			SELECT key FROM cap_forms WHERE expires_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED)`)
	return err
}
