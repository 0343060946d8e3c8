package redirect

import (
	"errors"
	"fmt"
	"sync/atomic"

	"hoplog/internal/click"
	"hoplog/internal/link"
	"hoplog/internal/platform/password"
)

// Target is what a visit needs to know about the link behind one code. It is shared between visits.
type Target struct {
	link, workspace uint64
	code            string
	alias           bool
	main            route
	features        *features // nil for a plain link
}

// route is one place that a link sends visitors.
type route struct {
	url     string
	utm     string // the utm_* parameters of url
	variant string
}

// features is what a link has beyond a destination.
type features struct {
	link.Options
	passwordHash string
	utm          string // Options.UTM as a query string
	totalWeight  uint64
	capReached   atomic.Bool // an edit or a reset of the cap replaces the Target, and so clears it

	// If one of these is set, the Target has none of the link's settings. Redirector.complete deals with both.
	large      *largeLink
	unreadable bool
}

// Spelling is for link.Match.
func (t *Target) Spelling() (string, bool) { return t.code, t.alias }

// read gives a Target the settings that are stored for its link. It fails on any that this release cannot enforce.
func (t *Target) read(url string, storedOptions []byte, passwordHash string) error {
	if storedOptions == nil && passwordHash == "" {
		t.main = newRoute(url, "", "")
		return nil
	}
	options, err := link.ParseOptions(storedOptions)
	if err != nil {
		return fmt.Errorf("its options: %w", err)
	}
	for i := range options.Rules {
		if _, err := options.Rules[i].Zone(); err != nil {
			return fmt.Errorf("its rules: %w", err)
		}
	}
	if passwordHash != "" && !password.Valid(passwordHash) {
		return errors.New("its password has a hash of an unknown kind")
	}
	t.configure(url, &features{Options: options, passwordHash: passwordHash})
	return nil
}

func (t *Target) configure(url string, f *features) {
	f.utm = f.UTM.Query()
	for _, variant := range f.Variants {
		f.totalWeight += uint64(variant.Weight)
	}
	t.main, t.features = newRoute(url, f.utm, ""), f
}

func newRoute(url, utm, variant string) route {
	url = link.MergeQuery(url, utm)
	return route{url: url, utm: string(link.AppendUTM(nil, link.QueryOf(url), click.MaxValue)), variant: variant}
}

// isProtected reports whether a link's destination is only for those who pass its password or its cap.
func (f *features) isProtected() bool { return f.passwordHash != "" || f.MaxClicks != nil }
