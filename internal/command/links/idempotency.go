package links

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

const maxIdempotencyKey = 255

var errKeyReused = fault.Field(fault.Invalid, "Idempotency-Key", "was already used for a different request")

// idempotency identifies a request, so that its retries make no second link. The zero value means none.
type idempotency struct {
	key         string
	fingerprint string
}

func idempotencyOf(d *Draft) (idempotency, error) {
	if d.IdempotencyKey == "" {
		return idempotency{}, nil
	}
	if err := link.CheckText("Idempotency-Key", &d.IdempotencyKey, maxIdempotencyKey); err != nil {
		return idempotency{}, err
	}
	request := *d
	if request.Password != "" {
		request.Password = "set" // a fast hash of the password would be easy to reverse; checkFulfils compares it
	}
	sum := sha256.Sum256(toJSON(request))
	return idempotency{key: d.IdempotencyKey, fingerprint: hex.EncodeToString(sum[:16])}, nil
}

type requestID struct {
	workspace uint64
	key       string
}

type answer struct {
	fingerprint string
	link        uint64
}

// answers knows the links that earlier requests were given, those of the same unit included.
type answers struct {
	unit  *unit
	given map[requestID]answer
}

func wantEarlier(u *unit, creations []*creation) answers {
	a := answers{unit: u, given: map[requestID]answer{}}
	var workspaces []uint64
	var keys []string
	for _, c := range creations {
		if c.idempotency.key != "" {
			workspaces, keys = append(workspaces, c.link.Workspace), append(keys, c.idempotency.key)
		}
	}
	if len(keys) == 0 {
		return a
	}
	u.batch.Queue(`
		SELECT workspace_id, key, fingerprint, link_id FROM idempotency_keys
		JOIN unnest($1::bigint[], $2::text[]) AS asked (workspace_id, key) USING (workspace_id, key)`, workspaces, keys,
	).Query(func(rows pgx.Rows) error {
		var id requestID
		var given answer
		_, err := pgx.ForEachRow(rows, []any{&id.workspace, &id.key, &given.fingerprint, &given.link}, func() error {
			a.given[id] = given
			return nil
		})
		return err
	})
	return a
}

// once repeats the answer to an earlier request with the same key, or else calls create and remembers its link.
func (a answers) once(ctx context.Context, c *creation, create func() Result) Result {
	if c.idempotency.key == "" {
		return create()
	}
	u, id := a.unit, requestID{c.link.Workspace, c.idempotency.key}
	given, repeated := a.given[id]
	if !repeated {
		result := create()
		if result.Err == nil {
			a.given[id] = answer{c.idempotency.fingerprint, result.Link.ID}
			u.batch.Queue(`INSERT INTO idempotency_keys (workspace_id, key, fingerprint, link_id) VALUES ($1, $2, $3, $4)`,
				id.workspace, id.key, c.idempotency.fingerprint, result.Link.ID)
		}
		return result
	}
	if given.fingerprint != c.idempotency.fingerprint {
		return Result{Err: errKeyReused}
	}
	l, err := u.link(ctx, given.link)
	if err == nil && l == nil {
		err = fault.Field(fault.Conflict, "Idempotency-Key", "made a link that has since been deleted")
	}
	return Result{Link: l, Created: err == nil, Err: err}
}
