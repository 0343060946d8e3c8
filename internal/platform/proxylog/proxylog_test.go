package proxylog

import (
	"fmt"
	"net/netip"
	"testing"

	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestOnlyAFewRecentNetworksAreKept(t *testing.T) {
	l := New(testenv.Pool(t))
	want := func(count int, latest string) {
		t.Helper()
		got, err := l.Recent(t.Context())
		if err != nil || len(got) != count || (count > 0 && got[0].Network != latest) {
			t.Fatalf("got %v and %v, want %d from %s on", got, err, count, latest)
		}
	}
	for i := range 3 * maxNetworks {
		l.Note(netip.MustParseAddr(fmt.Sprintf("10.0.%d.7", i/2)))
		testenv.Must(t, l.store(t.Context(), <-l.noted))
	}
	want(maxNetworks, "10.0.14.0/24")
	testenv.Must(t, l.Forget(t.Context(), []netip.Prefix{netip.MustParsePrefix("10.0.14.7/32")}))
	want(maxNetworks-1, "10.0.13.0/24")
	_, err := l.pool.Exec(t.Context(), `UPDATE untrusted_proxies SET seen_at = seen_at - $1::interval`, keepFor)
	testenv.Must(t, err)
	want(0, "")
}
