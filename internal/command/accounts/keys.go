package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
)

const (
	keyPrefix = "hop_" // lets people and secret scanners tell what a key is for
	keyLength = len(keyPrefix) + 26
	maxKeys   = 1000

	keyColumns = `id, name, scope, hint, created_by, created_at, expires_at, last_used_at`
)

// Key describes an API key, without the secret.
type Key struct {
	ID         uint64        `json:"id,string"`
	Name       string        `json:"name"`
	Scope      account.Scope `json:"scope" enum:"read,write,admin" doc:"The key acts as a viewer, an editor or an owner."`
	Hint       string        `json:"hint" doc:"How the key ends."`
	CreatedBy  string        `json:"created_by"`
	CreatedAt  time.Time     `json:"created_at"`
	ExpiresAt  *time.Time    `json:"expires_at,omitzero"`
	LastUsedAt *time.Time    `json:"last_used_at,omitzero" doc:"To the minute."`
}

// NewKey is a request for an API key.
type NewKey struct {
	Name      string        `json:"name" doc:"Link histories show it. At most 100 characters." example:"CI"`
	Scope     account.Scope `json:"scope" enum:"read,write,admin" doc:"The key acts as a viewer, an editor or an owner."`
	ExpiresAt *time.Time    `json:"expires_at,omitzero" doc:"Never, by default."`
}

// Authenticate returns who holds an API key. It keeps no reference to key.
func (s *Service) Authenticate(ctx context.Context, key string) (account.Principal, error) {
	if !wellFormed(key) {
		return account.Principal{}, unknownKey()
	}
	return s.keys.get(ctx, sha256.Sum256([]byte(key)))
}

func wellFormed(key string) bool {
	return len(key) == keyLength && strings.HasPrefix(key, keyPrefix)
}

func unknownKey() error {
	return fault.New(fault.Unauthorized, "the API key is wrong or has been revoked")
}

func (s *Service) lookUpKey(ctx context.Context, hash []byte) (account.Principal, time.Duration, error) {
	var (
		who   account.Principal
		scope account.Scope
		maker account.Role
		life  time.Duration

		first, enabled bool
	)
	err := s.pool.QueryRow(ctx, `
		WITH used AS (
			UPDATE api_keys SET last_used_at = now()
			WHERE hash = $1 AND coalesce(last_used_at < now() - interval '1 minute', true)
				AND coalesce(expires_at > now(), true))
		SELECT k.id, k.workspace_id, coalesce(k.user_id, 0), k.name, k.scope, coalesce(m.role, 'owner'),
			least(k.expires_at, now() + interval '1 hour') - now(),
			EXISTS (SELECT FROM installation WHERE first_workspace = k.workspace_id), has_access(k.workspace_id, k.user_id)
		FROM api_keys k LEFT JOIN members m USING (workspace_id, user_id)
		WHERE k.hash = $1`, hash).
		Scan(&who.Key, &who.Workspace, &who.User, &who.Name, &scope, &maker, &life, &first, &enabled)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return who, 0, unknownKey()
	case err != nil:
		return who, 0, fmt.Errorf("looking up an API key: %w", err)
	case !enabled:
		return who, 0, fault.New(fault.Unauthorized, "the server's operator has disabled this key's workspace or its maker")
	case life <= 0:
		return who, 0, fault.New(fault.Unauthorized, "the API key has expired")
	}
	// A key never does more than the member who made it may do today.
	if who.Role = scope.Role(); !maker.Includes(who.Role) {
		who.Role = maker
	}
	who.Operator = first && who.Role == account.Owner
	return who, life, nil
}

// CreateKey returns a new key and its secret, which cannot be read again.
func (s *Service) CreateKey(ctx context.Context, who account.Principal, req NewKey) (key Key, secret string, err error) {
	if req.Name, err = account.ParseName("name", req.Name); err != nil {
		return Key{}, "", err
	}
	if req.Scope.Role() == "" {
		return Key{}, "", fault.Field(fault.Invalid, "scope", "must be read, write or admin")
	}
	if req.ExpiresAt != nil && !req.ExpiresAt.After(time.Now()) {
		return Key{}, "", fault.Field(fault.Invalid, "expires_at", "must be in the future")
	}
	if req.ExpiresAt != nil && req.ExpiresAt.Year() >= 9999 { // in some time zone it has a year that JSON cannot hold
		return Key{}, "", fault.Field(fault.Invalid, "expires_at", "must be before the year 9999")
	}
	secret = newKeySecret()
	err = s.inWorkspace(ctx, who.Workspace, func(tx pgx.Tx) error {
		err := checkRoom(ctx, tx, "API keys", maxKeys, `SELECT count(*) FROM api_keys WHERE workspace_id = $1`, who.Workspace)
		if err == nil {
			key, err = insertKey(ctx, tx, who, req, secret)
		}
		return err
	})
	if err != nil {
		return Key{}, "", err
	}
	return key, secret, nil
}

func newKeySecret() string {
	return keyPrefix + strings.ToLower(rand.Text()[:keyLength-len(keyPrefix)])
}

func insertKey(ctx context.Context, tx pgx.Tx, who account.Principal, req NewKey, secret string) (Key, error) {
	key, err := one[Key](ctx, tx, `
		INSERT INTO api_keys (workspace_id, user_id, hash, hint, name, scope, created_by, expires_at)
		VALUES ($1, nullif($2::bigint, 0), $3, $4, $5, $6, $7, $8) RETURNING `+keyColumns,
		who.Workspace, who.User, digest(secret), keyPrefix+"…"+secret[len(secret)-4:], req.Name, req.Scope, who.Name, req.ExpiresAt)
	if err != nil {
		return Key{}, fmt.Errorf("storing an API key: %w", err)
	}
	return key, nil
}

// Keys lists the workspace's keys, newest first.
func (s *Service) Keys(ctx context.Context, who account.Principal) ([]Key, error) {
	return list[Key](ctx, s, "API keys",
		`SELECT `+keyColumns+` FROM api_keys WHERE workspace_id = $1 ORDER BY id DESC`, who.Workspace)
}

// RevokeKey deletes a key. When it returns, no process accepts the key.
func (s *Service) RevokeKey(ctx context.Context, who account.Principal, id uint64) error {
	tag, err := s.pool.Exec(ctx, `DELETE FROM api_keys WHERE workspace_id = $1 AND id = $2`, who.Workspace, id)
	if err != nil {
		return fmt.Errorf("revoking an API key: %w", err)
	}
	outlastKeyCaches() // also if a parallel call deleted it a moment ago
	if tag.RowsAffected() == 0 {
		return fault.New(fault.NotFound, "there is no such API key")
	}
	return nil
}
