// Package click says what is known about one visit to a short link. It does no I/O, and none of its types can hold
// a visitor's full address.
package click

import "net/netip"

// Event is a visit as the redirector saw it. Its strings may point into a request's buffers, so whoever is handed an
// Event copies what it keeps.
type Event struct {
	Time      int64 // Unix milliseconds
	Workspace uint64
	Link      uint64
	Code      string     // the link's code that was used, in its stored spelling
	Visitor   uint64     // keyed hash of the full address and the user agent
	Network   netip.Addr // the address cut to /24 or /48; the zero value if unknown
	UserAgent string
	Referrer  string // host only
	Language  string // the Accept-Language header
	UTM       string // the utm_* parameters in force, as a query string; the first of a name wins
	Variant   string // name of the rule or A/B variant served; empty for the link's own destination
	Nonce     uint64 // with Link and Time, identifies a click whose link tracks conversions; otherwise 0
	QR        bool
	Head      bool
	Prefetch  bool

	// VisitorUTM is how many bytes at the start of UTM came from the visitor's query. The rest are the link's own.
	VisitorUTM int
	// Installation says whose workspace and link ids these are. The journal sets it; the first release left it 0.
	Installation uint32
}
