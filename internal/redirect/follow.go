package redirect

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"time"
	"unsafe"

	"github.com/dchest/siphash"

	"hoplog/internal/click"
	"hoplog/internal/link"
	"hoplog/internal/platform/postgres"
)

const (
	// checkTimeout bounds the work of a cap, or of reading a large link.
	checkTimeout = 5 * time.Second
	// maxUTMQuery is how many bytes of UTM parameters the journal keeps of a click.
	maxUTMQuery = 2048
)

// Outcome says how to answer a visit.
type Outcome int

// The outcomes.
const (
	Redirect      Outcome = iota
	Gone                  // the link is not active, and the visitor gets no fallback; see State
	AskPassword           // the visitor has sent none
	WrongPassword         // the visitor has sent a wrong one
	Withheld              // an automated request may neither spend a cap nor get round it
	ShowCard              // a preview bot gets the link's own social card
	Failed                // see Err
)

// Answer is what a visit gets. If it has a Location, the click has been recorded.
type Answer struct {
	Outcome   Outcome
	State     State // of a link that is Gone
	Status    int   // of a Redirect
	Location  string
	Cacheable bool
	Card      *link.Preview
	Err       error
}

// Follow decides where a visit goes, and records it.
func (r *Redirector) Follow(t *Target, v *Visit) Answer {
	t, err := r.complete(t)
	if err != nil {
		return Answer{Outcome: Failed, Err: err}
	}
	v.event = click.Event{
		Time: v.Time.UnixMilli(), Workspace: t.workspace, Link: t.link, Code: t.code,
		Visitor: r.visitor(v), Network: click.NetworkOf(v.Address).Addr(),
		UserAgent: v.UserAgent, Referrer: referrerHost(v.Referrer), Language: v.Language,
		Head: v.Head, Prefetch: v.Prefetch, QR: v.Query != "" && isScan(v.Query),
	}
	if t.features != nil {
		return r.followFeatured(t, v)
	}
	r.record(v, &t.main)
	return Answer{Status: http.StatusFound, Location: t.main.url}
}

func (r *Redirector) record(v *Visit, to *route) {
	v.event.UTM, v.event.Variant = to.utm, to.variant
	if v.Query != "" {
		v.scratch = link.AppendUTM(v.scratch[:0], v.Query, click.MaxValue)
		// The visitor's parameters come first, so those that would crowd out the link's own are dropped.
		if room := max(maxUTMQuery-len(to.utm), 0); len(v.scratch) > room {
			v.scratch = v.scratch[:bytes.LastIndexByte(v.scratch[:room], '&')+1]
		}
		v.event.VisitorUTM = len(v.scratch)
		v.scratch = append(v.scratch, to.utm...)
		v.event.UTM = unsafe.String(unsafe.SliceData(v.scratch), len(v.scratch))
	}
	r.Clicks.Append(&v.event)
}

func (r *Redirector) followFeatured(t *Target, v *Visit) Answer {
	f, who := t.features, r.describe(t, v)
	d := t.decide(who, v.Time, false)
	if d.State != Active {
		return r.send(t, v, d)
	}
	capped, hasCard := f.MaxClicks != nil, f.Preview != link.Preview{}
	var agent click.Agent
	if capped || hasCard {
		agent = r.agents.Parse(v.UserAgent)
	}
	withheld := capped && click.Automated(agent, v.Head, v.Prefetch) != ""
	// A visit that goes straight on to spend the cap finds out there.
	if capped && (withheld || f.passwordHash != "") && r.isSpent(t, v) {
		return r.send(t, v, t.decide(who, v.Time, true))
	}
	if hasCard && agent.Bot == click.Preview {
		card := Answer{Outcome: ShowCard, Card: &f.Preview}
		if !f.isProtected() {
			card.Location = r.send(t, v, d).Location
		}
		return card
	}
	if f.passwordHash != "" {
		if !v.Posted {
			return Answer{Outcome: AskPassword}
		}
		if right, err := r.checkPassword(t, v); err != nil {
			return Answer{Outcome: Failed, Err: err}
		} else if !right {
			return Answer{Outcome: WrongPassword}
		}
	}
	if withheld {
		return Answer{Outcome: Withheld}
	}
	if capped {
		if admitted, err := r.spend(t, v); err != nil {
			return Answer{Outcome: Failed, Err: postgres.Unavailable(err)}
		} else if !admitted {
			d = t.decide(who, v.Time, true)
		}
	}
	return r.send(t, v, d)
}

// describe returns what the link's rules may ask about a visitor.
func (r *Redirector) describe(t *Target, v *Visit) link.Visitor {
	if t.features == nil || len(t.features.Rules) == 0 {
		return link.Visitor{}
	}
	agent := r.agents.Parse(v.UserAgent)
	return link.Visitor{
		Device: agent.Device, OS: agent.OS, Language: click.PreferredLanguage(v.Language),
		Country: r.Places.Lookup(click.NetworkOf(v.Address).Addr()).Country, // as in the statistics
	}
}

// send carries out a decision about a link that has features. It records the visit, unless that is turned away.
func (r *Redirector) send(t *Target, v *Visit, d Decision) Answer {
	if d.Via == ViaNone {
		return Answer{Outcome: Gone, State: d.State}
	}
	f := t.features
	// The lot is steady for one visitor and one link, and independent between links.
	to := t.route(d, siphash.Hash(v.event.Visitor, t.link, nil))
	v.event.Time = time.Now().UnixMilli() // a password or a cap may have taken a while
	answer := Answer{Status: http.StatusFound, Location: to.url}
	if f.ForwardQuery {
		answer.Location = link.MergeQuery(answer.Location, forwarded(v.Query))
	}
	if f.TrackConversions {
		v.event.Nonce = rand.Uint64() | 1
		id := r.signer.Sign(t.link, v.event.Time, v.event.Nonce)
		answer.Location = link.MergeQuery(answer.Location, click.IDParameter+"="+id)
	}
	if f.RedirectStatus != 0 && d.Via != ViaFallback {
		answer.Status = f.RedirectStatus
		// A browser that remembered the answer would get round whatever decides it visit by visit.
		answer.Cacheable = answer.Status != http.StatusTemporaryRedirect && d.Via == ViaURL && len(f.Rules) == 0 &&
			f.ExpiresAt == nil && !f.isProtected() && !f.TrackConversions
	}
	r.record(v, &to)
	return answer
}
