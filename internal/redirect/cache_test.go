package redirect

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

func hundredRules(rule link.Rule) link.Options {
	if rule.URL == "" {
		rule.URL = destination
	}
	return link.Options{Rules: slices.Repeat([]link.Rule{rule}, link.MaxRules)}
}

// largeOptions take 800 KB.
func largeOptions() link.Options {
	return hundredRules(link.Rule{Devices: []string{"tv"}, URL: destination + strings.Repeat("x", 8000)})
}

func TestTheCacheKeepsToItsSizeWithLinksOfEveryShape(t *testing.T) {
	const cacheBytes = 4 << 20
	long, tv := strings.Repeat("𝄞", link.MaxUTM), []string{"tv"}
	tagged := hundredRules(link.Rule{Devices: tv})
	tagged.UTM = link.UTM{Source: long, Medium: long, Campaign: long, Term: long, Content: long}
	odd := time.Date(2100, 1, 1, 0, 0, 0, 0, time.FixedZone("", 20700))
	// Each shape has enough links to overfill the cache.
	for name, shape := range map[string]rows{
		"plain":             {count: 14_000},
		"one option":        {count: 6000, options: link.Options{ForwardQuery: true}},
		"rules in one zone": {count: 200, options: hundredRules(link.Rule{From: "09:00", TZ: "Europe/Berlin"})},
		"rules with dates":  {count: 150, options: hundredRules(link.Rule{StartsAt: &odd, EndsAt: &odd})},
		"rules with UTM":    {count: 100, options: tagged},
		"long lists":        {count: 12, options: hundredRules(link.Rule{Devices: slices.Repeat(tv, 300)})},
		"long addresses":    {count: 10, options: largeOptions()},
	} {
		t.Run(name, func(t *testing.T) {
			pool := testenv.Pool(t)
			shape.workspace, shape.prefix = 1, "a"
			shape.store(t, pool)
			r := start(t, pool, cacheBytes)
			for n := range min(shape.count, 200) {
				r.wantRedirect(t, fmt.Sprint("a", n+1))
			}
			cache := r.view.Load().cache
			cache.CleanUp()
			full := liveHeap()
			cache.InvalidateAll()
			cache.CleanUp()
			if held := full - liveHeap(); held > cacheBytes*11/10 || held < cacheBytes/3 {
				t.Errorf("a cache of %d bytes holds %d", cacheBytes, held)
			}
		})
	}
}

func TestWarmingReadsNoMoreThanTheCacheHolds(t *testing.T) {
	const links, size = 100, 800_000
	pool := testenv.Pool(t)
	rows{workspace: 1, prefix: "a", count: links, options: largeOptions()}.store(t, pool)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := start(t, pool, 2<<20)
	r.wantRedirect(t, "a1")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > links*size {
		t.Errorf("starting with a cache of 2 MB allocated %d bytes", allocated)
	}
}

// Nothing could replace an entry that expired during an outage of Postgres.
func TestACachedLinkDoesNotExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := newView(1 << 20).cache
		defer cache.StopAllGoroutines()
		cache.Set("/a", []*Target{{code: "a"}})
		time.Sleep(30 * 24 * time.Hour)
		if _, ok := cache.GetIfPresent("/a"); !ok {
			t.Error("the link is gone")
		}
	})
}
