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
	passwordChecks = 8 // at a time
	// How many posts may be waiting or in progress: for one workspace, and from one address. The second limit keeps a
	// stranger from filling a workspace's queue.
	passwordsQueued     = 300
	passwordsPerAddress = 100

	passwordTimeout = 20 * time.Second
)

// checkPassword reports whether the visitor has posted the link's password.
func (r *Redirector) checkPassword(t *Target, v *Visit) (bool, error) {
	source := attempts.Source(v.Address)
	leave, ok := r.posters.TryAcquire(source)
	if !ok {
		return false, password.ErrBusy
	}
	defer leave()
	ctx, cancel := context.WithTimeout(context.Background(), passwordTimeout)
	defer cancel()
	release, err := r.passwordChecks.enter(ctx, t.workspace)
	if err != nil {
		return false, password.ErrBusy
	}
	defer release()
	subject := fmt.Sprint("link ", t.link)
	hasher := r.Passwords.For(t.workspace)
	return r.attempts.Try(ctx, func() (bool, error) { return hasher.Verify(ctx, t.features.passwordHash, v.Password) },
		attempts.Limit{Subject: subject + " from " + source, Max: guessesPerAddress, Window: guessWindow},
		attempts.Limit{Subject: subject, Max: guessesPerLink, Window: guessWindow})
}
