// Package password hashes passwords with Argon2id. However many requests arrive, a Hasher works on only a few at a
// time, so that guessing cannot take the memory or the processors that redirects need. Parties that wait take turns,
// so that none can starve another.
package password

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"hoplog/internal/fault"
	"hoplog/internal/platform/fair"
)

const (
	// The cost of a new hash.
	memoryKiB = 19 * 1024
	passes    = 2

	// The highest cost accepted in a stored hash, which may have come from an import.
	maxMemoryKiB = 64 * 1024
	maxPasses    = 8
	maxLanes     = 8

	saltSize = 16
	keySize  = 32

	maxAtOnce = 4
	maxWait   = 10 * time.Second

	costFormat = "m=%d,t=%d,p=%d"
	prefix     = "$argon2id$v=19$"
)

// ErrBusy means that a password has waited too long for its turn.
var ErrBusy = &fault.Error{
	Kind:       fault.Unavailable,
	Message:    "too many passwords are being checked; try again in a moment",
	RetryAfter: time.Second,
}

var errFormat = errors.New("not an Argon2id hash of an accepted cost")

// Hasher makes and checks hashes. It is safe for concurrent use.
type Hasher struct {
	slots *fair.Semaphore[any]
	party any
}

// New returns a Hasher that uses at most half of the processors.
func New() *Hasher {
	slots := min(max(runtime.GOMAXPROCS(0)/2, 1), maxAtOnce)
	return &Hasher{slots: fair.New[any](slots, slots)}
}

// For returns a Hasher with the same slots that works on behalf of a party, such as a workspace's id or a client's
// address. The party must be comparable. All work that names no party counts as that of one party.
func (h *Hasher) For(party any) *Hasher { return &Hasher{slots: h.slots, party: party} }

// Hash returns a salted hash in the PHC string format, which carries its own version and cost.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	p := fresh()
	key, err := h.derive(ctx, password, p)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return prefix + fmt.Sprintf(costFormat, p.memory, p.passes, p.lanes) + "$" + encode(p.salt) + "$" + encode(key), nil
}

// Verify reports whether password is the one behind hash. An empty hash matches nothing but takes the usual time, so
// that an unknown user cannot be told from a wrong password.
func (h *Hasher) Verify(ctx context.Context, hash, password string) (bool, error) {
	p := fresh()
	if hash != "" {
		var err error
		if p, err = parse(hash); err != nil {
			return false, err
		}
	}
	key, err := h.derive(ctx, password, p)
	if err != nil {
		return false, err
	}
	return subtle.ConstantTimeCompare(key, p.key) == 1, nil
}

// Valid reports whether Verify can use hash.
func Valid(hash string) bool {
	_, err := parse(hash)
	return err == nil
}

func (h *Hasher) derive(ctx context.Context, password string, p parts) ([]byte, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, maxWait, ErrBusy)
	defer cancel()
	release, err := h.slots.Acquire(waiting, h.party)
	if err != nil {
		return nil, context.Cause(waiting)
	}
	defer release()
	// Keyboards differ in whether they send an accented letter as one code point or as two.
	return argon2.IDKey([]byte(norm.NFC.String(password)), p.salt, p.passes, p.memory, p.lanes, keySize), nil
}

type parts struct {
	memory, passes uint32
	lanes          uint8
	salt, key      []byte
}

func fresh() parts {
	p := parts{memory: memoryKiB, passes: passes, lanes: 1, salt: make([]byte, saltSize)}
	_, _ = rand.Read(p.salt) // never fails
	return p
}

func parse(hash string) (parts, error) {
	rest, ok := strings.CutPrefix(hash, prefix)
	fields := strings.Split(rest, "$")
	if !ok || len(fields) != 3 {
		return parts{}, errFormat
	}
	var p parts
	var saltErr, keyErr error
	_, costErr := fmt.Sscanf(fields[0], costFormat, &p.memory, &p.passes, &p.lanes)
	p.salt, saltErr = base64.RawStdEncoding.DecodeString(fields[1])
	p.key, keyErr = base64.RawStdEncoding.DecodeString(fields[2])
	if errors.Join(costErr, saltErr, keyErr) != nil || len(p.key) != keySize || len(p.salt) != saltSize ||
		p.memory > maxMemoryKiB || p.passes < 1 || p.passes > maxPasses || p.lanes < 1 || p.lanes > maxLanes {
		return parts{}, errFormat
	}
	return p, nil
}
