package redirect

import (
	"slices"

	"hoplog/internal/link"
)

// Summary is what a visitor may learn about a link without following it.
type Summary struct {
	Preview      link.Preview
	Destinations []string // where this visitor would go now; several under a split
	Varies       bool     // the link has rules, which may send others elsewhere
}

// Summarize returns nil for a link that is protected by a password or a cap, or is not active. It records nothing.
func (r *Redirector) Summarize(t *Target, v *Visit) (*Summary, error) {
	t, err := r.complete(t)
	if err != nil {
		return nil, err
	}
	s, d := &Summary{}, t.decide(r.describe(t, v), v.Time, false)
	if f := t.features; f != nil {
		if d.State != Active || f.isProtected() {
			return nil, nil
		}
		s.Preview, s.Varies = f.Preview, len(f.Rules) > 0
	}
	for _, to := range t.destinations(d) {
		if !slices.Contains(s.Destinations, to.URL) {
			s.Destinations = append(s.Destinations, to.URL)
		}
	}
	return s, nil
}
