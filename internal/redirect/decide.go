package redirect

import (
	"time"

	"hoplog/internal/link"
)

// State says whether a link is in service, and if not, why.
type State string

// The states. If several apply, the first one after Active counts.
const (
	Active     State = "active"
	Disabled   State = "disabled"
	NotStarted State = "not_started"
	Expired    State = "expired"
	Spent      State = "spent"
)

// Via names the setting of a link that gives a visitor's destination.
type Via string

// The settings that can give a destination.
const (
	ViaURL      Via = "url"
	ViaRule     Via = "rule"
	ViaSplit    Via = "split"
	ViaFallback Via = "fallback"
	ViaNone     Via = "none" // the visitor is turned away
)

// Decision is what a link's settings do with one visitor.
type Decision struct {
	State State
	Via   Via
	Rule  int // the index of the matching rule, with ViaRule
}

// Destination is an address that a decision may send its visitor to.
type Destination struct {
	Name  string  `json:"name" doc:"Of the rule or variant, or fallback. Empty for the link's own url."`
	URL   string  `json:"url" doc:"With the link's UTM fields."`
	Share float64 `json:"share" doc:"The part of such visitors who go there, from 0 to 1."`
}

// Try says what a visit to a link would do, by the same steps as a real one. It records and spends nothing.
func Try(l *link.Link, who link.Visitor, now time.Time) (Decision, []Destination) {
	t := &Target{}
	t.configure(l.URL, &features{Options: l.Options})
	d := t.decide(who, now, l.MaxClicks != nil && l.CapSpent >= *l.MaxClicks)
	return d, t.destinations(d)
}

// decide applies a link's settings to a visitor. Real visits, the page at /{code}+ and Try all ask it.
func (t *Target) decide(who link.Visitor, now time.Time, spent bool) Decision {
	f := t.features
	if f == nil {
		return Decision{State: Active, Via: ViaURL}
	}
	switch state := f.state(now, spent); {
	case state == Active:
	case state == Disabled || f.FallbackURL == "":
		return Decision{State: state, Via: ViaNone}
	default:
		return Decision{State: state, Via: ViaFallback}
	}
	for i := range f.Rules {
		if f.Rules[i].Matches(who, now) {
			return Decision{State: Active, Via: ViaRule, Rule: i}
		}
	}
	if f.totalWeight > 0 {
		return Decision{State: Active, Via: ViaSplit}
	}
	return Decision{State: Active, Via: ViaURL}
}

func (f *features) state(now time.Time, spent bool) State {
	switch {
	case f.Disabled:
		return Disabled
	case !link.Within(now, f.StartsAt, nil):
		return NotStarted
	case !link.Within(now, nil, f.ExpiresAt):
		return Expired
	case spent:
		return Spent
	}
	return Active
}

// route returns where a decision other than ViaNone leads. Under a split, the lot picks the variant.
//
// Only the main route is kept with the link. Keeping the others would copy its UTM fields for each of up to 121.
func (t *Target) route(d Decision, lot uint64) route {
	f := t.features
	switch d.Via {
	case ViaFallback:
		return newRoute(f.FallbackURL, f.utm, link.FallbackVariant)
	case ViaRule:
		return newRoute(f.Rules[d.Rule].URL, f.utm, f.Rules[d.Rule].Name)
	case ViaSplit:
		lot %= f.totalWeight
		for _, variant := range f.Variants {
			if lot < uint64(variant.Weight) {
				return newRoute(variant.URL, f.utm, variant.Name)
			}
			lot -= uint64(variant.Weight)
		}
	}
	return t.main
}

// destinations returns every route that some lot gives for a decision.
func (t *Target) destinations(d Decision) []Destination {
	all := []Destination{}
	add := func(to route, share float64) { all = append(all, Destination{to.variant, to.url, share}) }
	switch d.Via {
	case ViaNone:
	case ViaSplit:
		var lot uint64
		for _, variant := range t.features.Variants {
			if variant.Weight > 0 {
				add(t.route(d, lot), float64(variant.Weight)/float64(t.features.totalWeight))
				lot += uint64(variant.Weight)
			}
		}
	default:
		add(t.route(d, 0), 1)
	}
	return all
}
