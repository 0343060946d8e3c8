package links

import (
	"context"
	"unicode/utf8"

	"hoplog/internal/fault"
)

// Limits on passwords.
const (
	MaxPassword       = 256 // characters
	MaxBatchPasswords = 100 // different ones in one call; each takes some 20 ms to hash
)

// hashes holds the hash of each password of one call, so that one that is given to many links is hashed once.
type hashes map[string]string

// newHashes refuses a call with too many different passwords, before any is hashed.
func newHashes(passwords []string) (hashes, error) {
	h := hashes{}
	for _, text := range passwords {
		if text != "" {
			h[text] = ""
		}
	}
	if len(h) > MaxBatchPasswords {
		return nil, fault.Field(fault.Invalid, "items", "has more than %d different passwords; send them in several batches",
			MaxBatchPasswords)
	}
	return h, nil
}

// hash returns the empty hash for no password.
func (s *Service) hash(ctx context.Context, workspace uint64, h hashes, text string) (_ string, err error) {
	if utf8.RuneCountInString(text) > MaxPassword {
		return "", fault.Field(fault.Invalid, "password", "is longer than %d characters", MaxPassword)
	}
	if text != "" && h[text] == "" {
		h[text], err = s.Passwords.For(workspace).Hash(ctx, text)
	}
	return h[text], err
}
