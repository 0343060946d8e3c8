package enrich

import (
	"hash/maphash"
	"net/netip"
	"sync"

	"hoplog/internal/click"
)

const (
	// networkShare is how many networks it takes to use up a link's quota.
	networkShare = 16
	// valueCost is charged for each new value beside its text, since it also adds a row to a rollup.
	valueCost = 16
	// repeats is the click at which a value that found no room is charged to the link's reserve.
	repeats = 3
	// remembered bounds the entries of each table, and so the memory, to about 15 MB in all.
	remembered = 1 << 18

	millisPerDay = 24 * 60 * 60 * 1000
)

// A group is the columns that share a rollup. Each combination of their values takes a row in it.
type group uint8

const (
	referrers group = iota
	languages
	campaigns // utm_source, utm_medium and utm_campaign
	wordings  // utm_term and utm_content
)

// quota limits the distinct values that visitors can have stored. A value that the workspace already has that day is
// free. A new one is charged to its link and to the visitor's network, and needs room in both. A flood of random
// values therefore uses up only the flooder's share.
//
// A flood from many networks can use up the link's quota. The link has a reserve of the same size for values that
// repeat, as those of a real campaign do.
//
// Each process counts by itself, in memory. A quota is safe for concurrent use.
type quota struct {
	perLink int // bytes for each group and UTC day; 0 is no limit
	seed    maphash.Seed

	mu      sync.Mutex
	known   map[uint64]struct{}
	spent   map[uint64]int
	refused [remembered]refusal // a later value may take an earlier one's place
}

type refusal struct {
	value uint32
	times uint32
}

// scope is what values are distinct within.
type scope struct {
	workspace uint64
	day       int64
	group     group
}

type value struct {
	scope
	text [3]string
}

// An account belongs to a network, a link, or a link's reserve.
type account struct {
	scope
	network netip.Addr
	link    uint64
	reserve bool
}

func newQuota(perLink int) *quota {
	return &quota{perLink: perLink, seed: maphash.MakeSeed(), known: map[uint64]struct{}{}, spent: map[uint64]int{}}
}

// admits reports whether a click may be stored with these values for a group. The visitor chose size bytes of them.
func (q *quota) admits(e *click.Event, g group, text [3]string, size int) bool {
	if size == 0 || q.perLink == 0 {
		return true
	}
	in := scope{e.Workspace, e.Time / millisPerDay, g}
	hash := maphash.Comparable(q.seed, value{in, text})
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, ok := q.known[hash]; ok {
		return true
	}
	link := maphash.Comparable(q.seed, account{scope: in, link: e.Link})
	network := maphash.Comparable(q.seed, account{scope: in, network: e.Network})
	reserve := maphash.Comparable(q.seed, account{scope: in, link: e.Link, reserve: true})
	switch cost := valueCost + size; {
	case q.spent[link]+cost <= q.perLink && q.spent[network]+cost <= q.perLink/networkShare:
		q.spent[link] += cost
		q.spent[network] += cost
	case q.countRefusal(hash) >= repeats && q.spent[reserve]+cost <= q.perLink:
		q.spent[reserve] += cost
	default:
		return false
	}
	forgetIfFull(q.known)
	forgetIfFull(q.spent)
	q.known[hash] = struct{}{}
	return true
}

func (q *quota) countRefusal(hash uint64) uint32 {
	r := &q.refused[hash%remembered]
	if value := uint32(hash >> 32); r.value != value {
		*r = refusal{value: value}
	}
	r.times++
	return r.times
}

// forgetIfFull is also how earlier days leave the tables.
func forgetIfFull[V any](table map[uint64]V) {
	if len(table) >= remembered {
		clear(table)
	}
}
