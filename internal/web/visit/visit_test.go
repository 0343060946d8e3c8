package visit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"hoplog/internal/account"
	"hoplog/internal/command/accounts"
	"hoplog/internal/command/links"
	"hoplog/internal/link"
	"hoplog/internal/pipeline/journal"
	"hoplog/internal/platform/geo"
	"hoplog/internal/redirect"
	"hoplog/internal/testenv"
	"hoplog/internal/web/server"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// start serves one plain link, "plain", and one that forwards its query, "forward", with a real journal.
func start(t testing.TB) (*handler, *fiber.App) {
	t.Helper()
	pool, log := testenv.Pool(t), slog.New(slog.DiscardHandler)
	site := link.Site{Scheme: "https", Host: "s.test"}
	clicks, err1 := journal.Open(t.TempDir(), 1<<30, log, prometheus.NewRegistry())
	places, err2 := geo.Open("")
	redirector, err3 := redirect.New(t.Context(), redirect.Config{
		Primary: pool, Site: site, CacheBytes: 1 << 20, Clicks: clicks, Places: places, Log: log,
	})
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	writer := links.New(links.Config{Pool: pool, Site: site, Log: log})
	var workers sync.WaitGroup
	for _, run := range []func(context.Context) error{clicks.Run, redirector.Run, writer.Run} {
		workers.Go(func() { _ = run(t.Context()) })
	}
	t.Cleanup(func() { workers.Wait(); _ = clicks.Close() })
	testenv.Eventually(t, redirector.Ready)

	workspace, _, err := accounts.New(pool).CreateWorkspaceWithKey(t.Context(), "Visits")
	testenv.Must(t, err)
	results, err := writer.Create(t.Context(), account.Principal{Workspace: workspace}, []links.Draft{
		{Code: "plain", Settings: link.Settings{URL: "https://example.com/?utm_source=x"}},
		{Code: "forward", Settings: link.Settings{URL: "https://example.com/f#top", Options: link.Options{ForwardQuery: true}}},
	})
	if err != nil || errors.Join(results[0].Err, results[1].Err) != nil {
		t.Fatal(results, err)
	}
	proxies, _ := server.ParseProxies([]string{"127.0.0.1"})
	return newHandler(redirector, proxies), fiber.New()
}

func request(target string) *fasthttp.RequestCtx {
	var r fasthttp.Request
	r.Header.SetRequestURI(target)
	for name, value := range map[string]string{
		"Host": "s.test", "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
		"Referer": "https://news.example.org/story", "Accept-Language": "de-AT,de;q=0.9", "X-Forwarded-For": "203.0.113.9",
	} {
		r.Header.Set(name, value)
	}
	var ctx fasthttp.RequestCtx
	ctx.Init(&r, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
	return &ctx
}

func TestCachedAndUnknownCodesAllocateNothing(t *testing.T) {
	h, app := start(t)
	for target, status := range map[string]int{"/plain": 302, "/PLAIN.?utm_medium=mail&qr=1": 302, "/unknown": 404} {
		c, s := app.AcquireCtx(request(target)), new(scratch)
		allocations := testing.AllocsPerRun(1000, func() { _ = h.answer(c, s) })
		if got := c.Response().StatusCode(); got != status || allocations > 0 {
			t.Errorf("%s: status %d, %v allocations", target, got, allocations)
		}
	}
}

func BenchmarkVisit(b *testing.B) {
	h, app := start(b)
	for _, code := range []string{"plain", "unknown"} {
		b.Run(code, func(b *testing.B) {
			c := app.AcquireCtx(request("/" + code))
			for b.ReportAllocs(); b.Loop(); {
				_ = h.serve(c)
			}
		})
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"", "plain", "%70lain)", "plain+", "%", "%00", "+", "//plain", "forward?a=%0d%0a&b=\"ü#x", "forward?&&=&qr=1"} {
		f.Add(seed)
	}
	h, app := start(f)
	f.Fuzz(func(t *testing.T, path string) {
		c := app.AcquireCtx(request("/" + path))
		defer app.ReleaseCtx(c)
		if err := h.serve(c); err != nil || c.Response().StatusCode() >= 500 {
			t.Fatal(c.Response().StatusCode(), err)
		}
		location := string(c.Response().Header.Peek("Location"))
		if location == "" {
			return
		}
		u, err := url.Parse(location)
		if err != nil || strings.ContainsAny(location, " \r\n\x00") {
			t.Fatalf("%q: %v", location, err)
		}
		got, asked := fmt.Sprint(u.Host, u.Path, u.Fragment), link.Key("", codeOf(c.Path()))
		if got != map[string]string{"/plain": "example.com/", "/forward": "example.com/ftop"}[asked] {
			t.Fatalf("%q led to %q", path, location)
		}
	})
}
