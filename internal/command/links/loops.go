package links

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// Limits on the short links that one link may lead through. They bound the time that a loop check holds the lock.
const (
	maxRedirects    = 20 // in a row; browsers follow no more
	maxChained      = 200
	maxChainedBytes = 2 << 20
)

// hop is a destination that is itself one of our short links.
type hop struct {
	field        string // of the link being checked, through which the hop is reached
	domain, code string
}

func (h hop) key() string { return link.Key(h.domain, h.code) }

// wantHostsOf queues what is needed to check links' domains, and to tell which of their destinations are short links.
func (u *unit) wantHostsOf(links ...*link.Link) {
	var names []string
	for _, l := range links {
		names = append(names, l.Domain)
		for _, d := range l.Destinations() {
			host, _ := link.Split(*d.URL)
			names = append(names, link.Hostname(host))
		}
	}
	u.wantHosts(names...)
}

// shortLink returns the domain and code of an address that this Hoplog answers. Its host must be loaded.
func (u *unit) shortLink(address string) (domain, code string, ours bool) {
	host, path := link.Split(address)
	domain = link.Hostname(host)
	if u.hosts[domain].main || strings.Replace(host, domain+".", domain, 1) == u.site.Host {
		domain = ""
	} else if u.hosts[domain].workspace == 0 {
		return "", "", false
	}
	code, err := url.PathUnescape(path)
	return domain, code, err == nil && link.Plausible(code)
}

// hopsFrom returns the links' destinations that are short links. They are reached through a field, or with none named
// through the field that holds each. The links' hosts must be loaded.
func (u *unit) hopsFrom(field string, links ...*link.Link) (hops []hop) {
	for _, l := range links {
		for _, d := range l.Destinations() {
			if domain, code, ours := u.shortLink(*d.URL); ours {
				hops = append(hops, hop{cmp.Or(field, d.Field), domain, code})
			}
		}
	}
	return hops
}

// checkLoops refuses a link if any of its destinations leads back to it, directly or through other links. It searches
// breadth first, so that all the links at one distance share their queries.
func (u *unit) checkLoops(ctx context.Context, l *link.Link) error {
	hops := u.hopsFrom("", l)
	if len(hops) == 0 {
		return nil
	}
	own, seen, size := keysOf(l), map[hop]bool{}, 0
	for redirects := 1; len(hops) > 0; redirects++ {
		var fresh []hop
		for _, h := range hops {
			address := hop{domain: h.domain, code: h.code}
			switch {
			case slices.Contains(own, h.key()):
				return fault.Field(fault.Invalid, h.field, "leads back to this link, which would be a redirect loop")
			case seen[address]:
				continue
			case len(seen) == maxChained:
				return fault.Field(fault.Invalid, h.field, "leads through more than %d other short links", maxChained)
			case redirects == maxRedirects:
				return fault.Field(fault.Invalid, h.field, "takes more than %d redirects, which no browser follows", maxRedirects)
			}
			seen[address], fresh = true, append(fresh, h)
		}
		if err := u.load(ctx, column(fresh, hop.key)...); err != nil {
			return err
		}
		reached := make([]*link.Link, len(fresh))
		for i, h := range fresh {
			next, err := u.find(ctx, h.domain, h.code)
			if err != nil {
				return err
			}
			if reached[i] = next; next == nil {
				continue
			}
			if size += next.Size(); size > maxChainedBytes {
				return fault.Field(fault.Invalid, h.field, "leads through other short links of more than %d MB in all",
					maxChainedBytes>>20)
			}
		}
		u.wantHostsOf(slices.DeleteFunc(slices.Clone(reached), func(next *link.Link) bool { return next == nil })...)
		if err := u.flush(ctx); err != nil {
			return err
		}
		hops = nil
		for i, next := range reached {
			if next != nil {
				hops = append(hops, u.hopsFrom(fresh[i].field, next)...)
			}
		}
	}
	return nil
}
