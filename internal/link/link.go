// Package link says what a short link is and which links are allowed. It does no I/O. A Link that has passed
// Policy.Check can be stored, served and shown as it is.
package link

import (
	"fmt"
	"slices"
	"time"
)

// Link is a destination, the codes that lead to it, and how it is served.
type Link struct {
	ID        uint64 // stable for life; clicks are keyed by it
	Workspace uint64
	Domain    string   // an ASCII host; empty for the main host, whatever that is called today
	Codes     []string // the first is the one shown; all of them redirect
	Aliases   []string // those of Codes that a person chose, which match in any letter case
	Settings
	PasswordHash   string
	ImportedClicks uint64 // the total that another shortener had counted
	CapSpent       int64  // clicks counted against MaxClicks when the link was read
	CreatedAt      time.Time
	CreatedBy      string
	UpdatedAt      time.Time
	Version        int // 1 at creation, one more with each edit
	// Partial means that the stored link has an option of a later release, which Options lacks. See CheckWhole.
	Partial bool
}

// Settings is the part of a link that its owner writes.
type Settings struct {
	URL      string   `json:"url" doc:"The destination. A missing scheme means https. At most 8,192 bytes." example:"https://example.com/pricing"`
	Title    string   `json:"title,omitzero" doc:"At most 1,000 characters."`
	Tags     []string `json:"tags,omitempty" doc:"At most 50, of 100 characters each."`
	Archived bool     `json:"archived,omitzero" doc:"Left out of lists by default. It still redirects."`
	Options
}

// Options change what a visit does. A link with none takes the redirector's shortest path. The JSON form is also
// the stored one.
type Options struct {
	Disabled         bool       `json:"disabled,omitzero" doc:"Visitors get 410."`
	StartsAt         *time.Time `json:"starts_at,omitzero" doc:"Before this, visitors get the fallback or 410."`
	ExpiresAt        *time.Time `json:"expires_at,omitzero" doc:"From this on, visitors get the fallback or 410."`
	MaxClicks        *int64     `json:"max_clicks,omitzero" doc:"How many clicks by people get through. Later ones get the fallback or 410."`
	FallbackURL      string     `json:"fallback_url,omitzero" doc:"Where visitors go before the start, after the expiry and past the cap."`
	RedirectStatus   int        `json:"redirect_status,omitzero" doc:"301, 302 (the default), 307 or 308."`
	ForwardQuery     bool       `json:"forward_query,omitzero" doc:"Pass the visitor's query on to the destination."`
	UTM              UTM        `json:"utm,omitzero" doc:"Added to every destination of the link."`
	Rules            []Rule     `json:"rules,omitempty" doc:"The first rule that matches the visitor gives the destination. At most 100."`
	Variants         []Variant  `json:"variants,omitempty" doc:"An A/B split among visitors whom no rule matches. 2 to 20."`
	Preview          Preview    `json:"preview,omitzero" doc:"What social networks and chat apps show for the link."`
	TrackConversions bool       `json:"track_conversions,omitzero" doc:"Add a signed click id, hoplog_id, to the destination."`
}

// Variant is one arm of an A/B split.
type Variant struct {
	Name   string `json:"name,omitzero" doc:"Shown in statistics. A, B, C and so on by default."`
	URL    string `json:"url"`
	Weight int    `json:"weight" doc:"Its share of visitors is its weight over the sum of weights. 0 to 10,000."`
}

// Preview is a custom social card.
type Preview struct {
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
	Image       string `json:"image,omitzero" doc:"The http or https address of a picture."`
}

// FallbackVariant is the variant under which statistics show visits that were sent to the fallback.
const FallbackVariant = "fallback"

// Code returns the code that the link is shown with.
func (l *Link) Code() string { return l.Codes[0] }

// IsAlias reports whether one of the link's codes matches in any letter case.
func (l *Link) IsAlias(code string) bool { return slices.Contains(l.Aliases, code) }

// Destination is an address that a link may send a visitor to, with the field that holds it.
type Destination struct {
	Field string
	URL   *string
}

// Destinations returns every address that the link may send a visitor to.
func (s *Settings) Destinations() []Destination {
	all := []Destination{{"url", &s.URL}}
	if s.FallbackURL != "" {
		all = append(all, Destination{"fallback_url", &s.FallbackURL})
	}
	for i := range s.Rules {
		all = append(all, Destination{itemField("rules", i, "url"), &s.Rules[i].URL})
	}
	for i := range s.Variants {
		all = append(all, Destination{itemField("variants", i, "url"), &s.Variants[i].URL})
	}
	return all
}

// Size returns about how many bytes the link takes, in memory or as JSON.
func (l *Link) Size() int {
	size := 300 + len(l.URL) + len(l.Title) + len(l.FallbackURL) + len(l.PasswordHash) + listSize(l.Codes) +
		listSize(l.Tags) + len(l.Preview.Title) + len(l.Preview.Description) + len(l.Preview.Image)
	for _, value := range l.UTM.values() {
		size += len(*value)
	}
	for i := range l.Rules {
		r := &l.Rules[i]
		size += 250 + len(r.Name) + len(r.URL) + listSize(r.Devices) + listSize(r.OS) + listSize(r.Countries) +
			listSize(r.Languages) + listSize(r.Weekdays)
	}
	for _, v := range l.Variants {
		size += 250 + len(v.Name) + len(v.URL)
	}
	return size
}

func listSize(items []string) (size int) {
	for _, item := range items {
		size += 16 + len(item)
	}
	return size
}

// ETag names this version of this link.
func (l *Link) ETag() string { return fmt.Sprintf(`"%d-%d"`, l.ID, l.Version) }

// Edit is one entry of a link's history.
type Edit struct {
	Version int               `json:"version" doc:"1 is the creation."`
	At      time.Time         `json:"at"`
	Actor   string            `json:"actor" doc:"An email address, or the name of an API key."`
	Changes map[string]Change `json:"changes" doc:"By field. A password shows only whether there is one."`
}

// Change is what an edit did to one field. Null stands for the field's default.
type Change struct {
	From any `json:"from"`
	To   any `json:"to"`
}

// Template is a saved set of UTM fields.
type Template struct {
	Name string `json:"name"`
	UTM  UTM    `json:"utm"`
}
