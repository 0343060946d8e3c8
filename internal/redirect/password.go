package redirect

import (
	"context"
	"fmt"
	"time"

	"hoplog/internal/platform/attempts"
	"hoplog/internal/platform/password"
)

// Wrong passwords allowed on one link. The wider limit is against guesses from many addresses.
const (
	guessesPerAddress = 10
	guessesPerLink    = 1000
	guessWindow       = 15 * time.Minute
)

const (
	passwordChecks  = 8   // at a time
	passwordsQueued = 200 // for one workspace
	passwordTimeout = 20 * time.Second
)

// checkPassword reports whether the visitor has posted the link's password.
func (r *Redirector) checkPassword(t *Target, v *Visit) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), passwordTimeout)
	defer cancel()
	release, err := r.passwordChecks.enter(ctx, t.workspace)
	if err != nil {
		return false, password.ErrBusy
	}
	defer release()
	subject := fmt.Sprint("link ", t.link)
	fromAddress := subject + " from " + attempts.Source(v.Address)
	return r.attempts.Try(ctx,
		func() (bool, error) {
			return r.Passwords.For(t.workspace).Verify(ctx, t.features.passwordHash, v.Password)
		},
		attempts.Limit{Subject: fromAddress, Max: guessesPerAddress, Window: guessWindow},
		attempts.Limit{Subject: subject, Max: guessesPerLink, Window: guessWindow})
}
