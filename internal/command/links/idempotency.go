package links

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

const maxIdempotencyKey = 255

var errKeyReused = fault.Field(fault.Invalid, "Idempotency-Key", "was already used for a different request")

// maskedPassword stands for a password in a fingerprint, because a fast hash of it would be easy to reverse. A repeat's
// password is compared with the link's instead.
const maskedPassword = "set"

// idempotency identifies a request, so that its retries change nothing more. The zero value means none.
type idempotency struct {
	requestID
	fingerprint string
}

func idempotencyOf(workspace uint64, key string, request any) (idempotency, error) {
	if err := link.CheckText("Idempotency-Key", &key, maxIdempotencyKey); err != nil {
		return idempotency{}, err
	}
	sum := sha256.Sum256(toJSON(request))
	return idempotency{requestID{workspace, key}, hex.EncodeToString(sum[:16])}, nil
}

func (d *Draft) idempotency(workspace uint64) (idempotency, error) {
	if d.IdempotencyKey == "" {
		return idempotency{}, nil
	}
	request := *d
	if request.Password != "" {
		request.Password = maskedPassword
	}
	return idempotencyOf(workspace, d.IdempotencyKey, request)
}

func (e *Edit) idempotency(workspace uint64) (idempotency, error) {
	if e.IdempotencyKey == "" {
		return idempotency{}, nil
	}
	var fields map[string]any
	if json.Unmarshal(e.Patch, &fields) != nil {
		return idempotency{}, errNotAPatch
	}
	if password, _ := fields["password"].(string); password != "" {
		fields["password"] = maskedPassword
	}
	return idempotencyOf(workspace, e.IdempotencyKey, []any{e.Ref, fields})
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

func wantEarlier(u *unit, requests []idempotency) answers {
	a := answers{unit: u, given: map[requestID]answer{}}
	var workspaces []uint64
	var keys []string
	for _, request := range requests {
		if request.key != "" {
			workspaces, keys = append(workspaces, request.workspace), append(keys, request.key)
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

// once repeats the answer to an earlier request with the same key, or else calls write and remembers its link.
func (a answers) once(ctx context.Context, request idempotency, write func() Result) Result {
	if request.key == "" {
		return write()
	}
	u, id := a.unit, request.requestID
	given, repeated := a.given[id]
	if !repeated {
		result := write()
		if result.Err == nil {
			a.given[id] = answer{request.fingerprint, result.Link.ID}
			u.batch.Queue(`INSERT INTO idempotency_keys (workspace_id, key, fingerprint, link_id) VALUES ($1, $2, $3, $4)`,
				id.workspace, id.key, request.fingerprint, result.Link.ID)
		}
		return result
	}
	if given.fingerprint != request.fingerprint {
		return Result{Err: errKeyReused}
	}
	l, err := u.link(ctx, given.link)
	if err == nil && l == nil {
		err = fault.Field(fault.Conflict, "Idempotency-Key", "made a link that has since been deleted")
	}
	return Result{Link: l, Created: err == nil, Err: err}
}
