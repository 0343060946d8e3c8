package accounts

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/platform/attempts"
)

// The wrong passwords allowed in one window. The tight limit is per address and user together, so that one stranger
// cannot lock a user out.
const (
	guessWindow       = 15 * time.Minute
	guessesPerPair    = 10
	guessesPerAddress = 50
	guessesPerUser    = 100
)

// User is a person who can sign in.
type User struct {
	ID    uint64 `json:"id,string"`
	Email string `json:"email"`
	Name  string `json:"name"`
}

// login is a user's stored credentials. Its id is 0 and its hash empty if nobody has the address.
type login struct {
	id       uint64
	email    string
	hash     string
	disabled bool
}

func (s *Service) findLogin(ctx context.Context, email string) (login, error) {
	email, err := account.ParseEmail(email)
	if err != nil {
		return login{}, err
	}
	l := login{email: email}
	err = s.pool.QueryRow(ctx, `SELECT id, password_hash, disabled_at IS NOT NULL FROM users WHERE email = $1`, email).
		Scan(&l.id, &l.hash, &l.disabled)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return login{}, fmt.Errorf("looking up a user: %w", err)
	}
	return l, nil
}

// knownLogin is findLogin for the operator, who may learn that nobody has the address.
func (s *Service) knownLogin(ctx context.Context, email string) (login, error) {
	l, err := s.findLogin(ctx, email)
	if err == nil && l.id == 0 {
		return login{}, fault.New(fault.NotFound, "no user has the address %s", l.email)
	}
	return l, err
}

// UserID returns the id of the user who has an address, for the operator.
func (s *Service) UserID(ctx context.Context, email string) (uint64, error) {
	l, err := s.knownLogin(ctx, email)
	return l.id, err
}

// guess checks a password within the limits on attempts. An unknown user takes the same time and limits. Only the
// right password learns that a user is disabled.
func (s *Service) guess(ctx context.Context, l login, password string, from netip.Addr) (bool, error) {
	source := attempts.Source(from)
	user := l.email + " " + l.hash // with the hash in it, a new password starts the count afresh
	right, err := s.attempts.Try(ctx, func() (bool, error) { return s.hasher.For(source).Verify(ctx, l.hash, password) },
		attempts.Limit{Subject: "sign-in from " + source, Max: guessesPerAddress, Window: guessWindow},
		attempts.Limit{Subject: "sign-in pair " + source + " " + user, Max: guessesPerPair, Window: guessWindow},
		attempts.Limit{Subject: "sign-in as " + user, Max: guessesPerUser, Window: guessWindow},
	)
	if right && l.disabled {
		return false, fault.New(fault.Forbidden, "the server's operator has disabled this account")
	}
	return right, err
}

// hashNew checks and hashes a new password. The party is who waits for a turn at the hasher.
func (s *Service) hashNew(ctx context.Context, party, field, password string) (string, error) {
	if err := account.CheckPassword(field, password); err != nil {
		return "", err
	}
	return s.hasher.For(party).Hash(ctx, password)
}

// insertUser stores l, unless it is stored already, and fills in its id.
func insertUser(ctx context.Context, tx pgx.Tx, l *login, name string) error {
	if l.id != 0 {
		return nil
	}
	err := tx.QueryRow(ctx, `INSERT INTO users (email, name, password_hash) VALUES ($1, $2, $3)
		ON CONFLICT DO NOTHING RETURNING id`, l.email, name, l.hash).Scan(&l.id)
	if errors.Is(err, pgx.ErrNoRows) {
		return fault.Field(fault.Conflict, "email", "was registered a moment ago; try again with its password")
	}
	if err != nil {
		return fmt.Errorf("creating a user: %w", err)
	}
	return nil
}

// User returns the person with this id.
func (s *Service) User(ctx context.Context, id uint64) (*User, error) {
	u := &User{ID: id}
	if err := s.pool.QueryRow(ctx, `SELECT email, name FROM users WHERE id = $1`, id).Scan(&u.Email, &u.Name); err != nil {
		return nil, fmt.Errorf("reading a user: %w", err)
	}
	return u, nil
}

// RenameUser changes the name that other members see. It may be empty.
func (s *Service) RenameUser(ctx context.Context, id uint64, name string) error {
	name, err := account.ParseText("name", name, account.MaxName)
	if err != nil {
		return err
	}
	if _, err := s.pool.Exec(ctx, `UPDATE users SET name = $2 WHERE id = $1`, id, name); err != nil {
		return fmt.Errorf("renaming a user: %w", err)
	}
	return nil
}

// ChangePassword sets the password of the user who is signed in with token, and ends that user's other sessions.
func (s *Service) ChangePassword(ctx context.Context, token, current, next string, from netip.Addr) error {
	who, err := s.Resume(ctx, token, 0)
	if err != nil {
		return err
	}
	l, err := s.findLogin(ctx, who.Name)
	if err != nil {
		return err
	}
	right, err := s.guess(ctx, l, current, from)
	if err != nil {
		return err
	}
	if !right {
		return fault.Field(fault.Invalid, "current_password", "is wrong")
	}
	hash, err := s.hashNew(ctx, attempts.Source(from), "new_password", next)
	if err != nil {
		return err
	}
	return s.replacePassword(ctx, l, hash, token)
}

// ResetPassword sets a user's password for the operator, and ends all of that user's sessions.
func (s *Service) ResetPassword(ctx context.Context, email, password string) error {
	l, err := s.knownLogin(ctx, email)
	if err != nil {
		return err
	}
	hash, err := s.hashNew(ctx, operator, "password", password)
	if err != nil {
		return err
	}
	return s.replacePassword(ctx, l, hash, "")
}

func (s *Service) replacePassword(ctx context.Context, l login, hash, keepSession string) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE users SET password_hash = $3 WHERE id = $1 AND password_hash = $2`, l.id, l.hash, hash)
		if err != nil {
			return fmt.Errorf("storing a password: %w", err)
		}
		if tag.RowsAffected() == 0 {
			return fault.New(fault.Conflict, "the password was changed a moment ago by someone else")
		}
		if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE user_id = $1 AND hash <> $2`, l.id, digest(keepSession)); err != nil {
			return fmt.Errorf("ending sessions: %w", err)
		}
		return nil
	})
}

// CreateOwner makes a new user an owner of a workspace, for the operator. A known address is refused, because
// addresses are not verified: the account may be a stranger's.
func (s *Service) CreateOwner(ctx context.Context, workspace uint64, email, password string) error {
	l, err := s.findLogin(ctx, email)
	if err != nil {
		return err
	}
	if l.id != 0 {
		return fault.New(fault.Conflict, "%s has an account already: reset its password, or make an invitation for it", l.email)
	}
	if l.hash, err = s.hashNew(ctx, operator, "password", password); err != nil {
		return err
	}
	return s.inWorkspace(ctx, workspace, func(tx pgx.Tx) error {
		if err := insertUser(ctx, tx, &l, ""); err != nil {
			return err
		}
		if err := insertMember(ctx, tx, workspace, l.id, account.Owner); err != nil {
			return err
		}
		return shareSample(ctx, tx, workspace)
	})
}
