package server

import (
	"net"
	"net/netip"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

func clientOf(t *testing.T, peer string, headers ...string) netip.Addr {
	t.Helper()
	proxies, err := ParseProxies([]string{"10.0.0.0/8", " fd00::1"})
	if err != nil {
		t.Fatal(err)
	}
	var request fasthttp.Request
	for _, header := range headers {
		request.Header.Add("X-Forwarded-For", header)
	}
	var ctx fasthttp.RequestCtx
	ctx.Init(&request, &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
	return proxies.Client(fiber.New().AcquireCtx(&ctx))
}

func TestTheVisitorIsTheLastAddressThatIsNotAProxy(t *testing.T) {
	for _, c := range []struct {
		peer    string
		headers []string
		want    string
	}{
		{"10.0.0.2", []string{"192.0.2.1, 203.0.113.9, 10.0.0.1"}, "203.0.113.9"},
		{"198.51.100.4", []string{"192.0.2.1, 203.0.113.9, 10.0.0.1"}, "198.51.100.4"},
		{"10.0.0.2", []string{"192.0.2.1", "203.0.113.9", "10.0.0.1"}, "203.0.113.9"},
		{"10.0.0.2", nil, "10.0.0.2"},
		{"10.0.0.2", []string{"10.1.1.1,10.0.0.1"}, "10.1.1.1"},
		{"10.0.0.2", []string{"192.0.2.1, unknown, 10.0.0.1"}, "10.0.0.1"},
		{"10.0.0.2", []string{"203.0.113.9:4711"}, "203.0.113.9"},
		{"10.0.0.2", []string{"::ffff:203.0.113.9"}, "203.0.113.9"},
		{"fd00::1", []string{"[2001:db8::7]:443"}, "2001:db8::7"},
	} {
		if got := clientOf(t, c.peer, c.headers...); got.String() != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.peer, c.headers, got, c.want)
		}
	}
}

func FuzzForwardedAddresses(f *testing.F) {
	for _, seed := range []string{"", ",", "10.0.0.1", "192.0.2.1,,10.0.0.1", "[::1%eth0]:80", "\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if got := clientOf(t, "10.0.0.2", header); !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Fatalf("got %q", got)
		}
		if got := clientOf(t, "10.0.0.2", header+", 203.0.113.9"); got.String() != "203.0.113.9" {
			t.Fatalf("what the visitor wrote made the address %s", got)
		}
	})
}

func TestOnlyPrivateAddressesThatForwardUnbelievedAreReported(t *testing.T) {
	proxies, _ := ParseProxies([]string{"10.0.0.2"})
	for _, c := range []struct{ peer, header, want string }{
		{"10.0.0.2", "203.0.113.9", ""},
		{"10.0.0.2", "192.168.1.5", ""}, // a visitor on the private network
		{"10.0.0.2", "203.0.113.9, 192.168.1.5", "192.168.1.5"},
		{"10.0.0.3", "203.0.113.9", "10.0.0.3"},
		{"10.0.0.3", "", ""},
		{"fd00::1", "203.0.113.9", "fd00::1"},
		{"198.51.100.4", "203.0.113.9", ""},
	} {
		var reported string
		app := fiber.New()
		app.Use(proxies.Watch(func(address netip.Addr) { reported = address.String() }))
		var request fasthttp.Request
		request.Header.Set("X-Forwarded-For", c.header)
		var ctx fasthttp.RequestCtx
		ctx.Init(&request, &net.TCPAddr{IP: net.ParseIP(c.peer)}, nil)
		if app.Handler()(&ctx); reported != c.want {
			t.Errorf("%s with %q: reported %q", c.peer, c.header, reported)
		}
	}
}
