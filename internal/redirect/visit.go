package redirect

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/dchest/siphash"

	"hoplog/internal/click"
	"hoplog/internal/link"
)

// Visit is a request for a link. Its strings may point into the request's buffers. Reusing a Visit saves allocations.
type Visit struct {
	Time      time.Time
	Address   netip.Addr
	Query     string
	UserAgent string
	Referrer  string // the whole header
	Language  string
	Head      bool
	Prefetch  bool
	Posted    bool // the visitor has sent the password form
	Password  string
	Form      string // the random id of the copy of the form that was posted

	event   click.Event
	scratch []byte
}

// visitor is all that remains of the full address.
func (r *Redirector) visitor(v *Visit) uint64 {
	address := v.Address.As16()
	v.scratch = append(append(v.scratch[:0], address[:]...), v.UserAgent...)
	return siphash.Hash(r.visitorKey[0], r.visitorKey[1], v.scratch)
}

func sipKey(secret []byte) [2]uint64 {
	return [2]uint64{binary.LittleEndian.Uint64(secret), binary.LittleEndian.Uint64(secret[8:])}
}

// referrerHost drops a host that is an IP address, which may be the visitor's own.
func referrerHost(referrer string) string {
	host, _ := link.Split(referrer)
	name := link.Hostname(host[strings.LastIndexByte(host, '@')+1:])
	if link.IsBareHost(name) && strings.ContainsAny(name, ".[") {
		return ""
	}
	return name
}

func isScan(query string) bool {
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter == link.ScanParameter {
			return true
		}
	}
	return false
}

// forwarded returns a visitor's query without our own marker, and with the bytes escaped that a header cannot carry.
func forwarded(query string) string {
	var kept strings.Builder
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter == "" || parameter == link.ScanParameter {
			continue
		}
		if kept.Len() > 0 {
			kept.WriteByte('&')
		}
		for _, c := range []byte(parameter) {
			if c <= ' ' || c > '~' || strings.IndexByte(`"#<>`, c) >= 0 {
				fmt.Fprintf(&kept, "%%%02X", c)
			} else {
				kept.WriteByte(c)
			}
		}
	}
	return kept.String()
}
