package operations

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

const mainHost = "go.hoplog.test"

// edge is Traefik with the shipped configuration, and Pebble as its certificate authority. Only addresses and paths
// are changed, and all of them are on loopback.
type edge struct {
	*rig.Cluster
	http, https string
	authority   *x509.CertPool
	storage     string
}

func startEdge(t *testing.T) *edge {
	e := &edge{http: freeAddr(t), https: freeAddr(t), storage: filepath.Join(t.TempDir(), "acme.json")}
	e.Cluster = rig.New(t, rig.Options{Full: true, NoReplica: true, Env: []string{"HOPLOG_BASE_URL=https://" + mainHost}})
	directory, cert := e.startAuthority(t)

	traefik := tool(t, "traefik")
	traefik.Dir = t.TempDir()
	for line := range strings.Lines(read(t, inRepo(t, "deploy/traefik/traefik.env"))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			traefik.Env = append(traefik.Env, line)
		}
	}
	traefik.Env = append(traefik.Env,
		"TRAEFIK_ENTRYPOINTS_HTTP_ADDRESS="+e.http,
		"TRAEFIK_ENTRYPOINTS_HTTPS_ADDRESS="+e.https,
		"TRAEFIK_ENTRYPOINTS_PING_ADDRESS="+freeAddr(t),
		"TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_CASERVER="+directory,
		"TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_CACERTIFICATES="+cert,
		"TRAEFIK_CERTIFICATESRESOLVERS_ACME_ACME_STORAGE="+e.storage,
		"TRAEFIK_PROVIDERS_FILE_FILENAME="+inRepo(t, "deploy/traefik/routes.yml"),
		"TRAEFIK_PROVIDERS_HTTP_ENDPOINT="+strings.Replace(e.API.MetricsURL, "/metrics", "/traefik", 1),
		"EDGE_DOMAIN="+mainHost, "EDGE_APIS="+e.API.Addr, "EDGE_REDIRECTORS="+e.Redirectors[0].Addr+","+e.Redirectors[1].Addr)
	background(t, traefik)
	testenv.Eventually(t, func() error { return e.client(0).want(t.Context(), "https://"+mainHost+"/readyz", http.StatusOK) })

	health := tool(t, "traefik", "healthcheck") // as docker-compose.yml runs it
	health.Env, health.Dir = traefik.Env, traefik.Dir
	run(t, health)
	return e
}

// startAuthority starts Pebble, which really validates each name, with a DNS server that gives 127.0.0.1 for all.
func (e *edge) startAuthority(t *testing.T) (directory, cert string) {
	dns, acme, management := freeAddr(t), freeAddr(t), freeAddr(t)
	background(t, tool(t, "pebble-challtestsrv", "-dns01", dns, "-management", freeAddr(t),
		"-defaultIPv4=127.0.0.1", "-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01="))
	cert, key := testenv.Certificate(t)
	config := filepath.Join(t.TempDir(), "pebble.json")
	testenv.Must(t, os.WriteFile(config, fmt.Appendf(nil,
		`{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q, "privateKey": %q, "httpPort": %d, "tlsPort": %d}}`,
		acme, management, cert, key, netip.MustParseAddrPort(e.http).Port(), netip.MustParseAddrPort(e.https).Port()), 0o600))
	pebble := tool(t, "pebble", "-config", config, "-dnsserver", dns)
	pebble.Env = append(pebble.Env, "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0")
	background(t, pebble)

	own := x509.NewCertPool()
	own.AppendCertsFromPEM([]byte(read(t, cert)))
	client := browser{&http.Transport{TLSClientConfig: &tls.Config{RootCAs: own}}}
	e.authority = x509.NewCertPool()
	testenv.Eventually(t, func() error {
		root, err := client.get(t.Context(), "https://"+management+"/roots/0")
		if err == nil && !e.authority.AppendCertsFromPEM(root.Body) {
			err = errors.New("no root certificate yet")
		}
		return err
	})
	return "https://" + acme + "/dir", cert
}

// browser follows no redirect.
type browser struct{ *http.Transport }

// client returns a browser with the nth loopback address of its own, for which every name leads to the edge.
func (e *edge) client(n int) browser {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 1, byte(n>>8), byte(n))}}
	return browser{&http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: e.authority}, ForceAttemptHTTP2: n%2 == 1, IdleConnTimeout: 5 * time.Second,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			if strings.HasSuffix(addr, ":80") {
				return dialer.DialContext(ctx, network, e.http)
			}
			return dialer.DialContext(ctx, network, e.https)
		},
	}}
}

func (b browser) get(ctx context.Context, url string, headers ...string) (*rig.Response, error) {
	client := rig.Client{URL: url, Headers: []string{"User-Agent", rig.Browser, "Accept-Language", "en"}, Transport: b.Transport}
	return client.Do(ctx, http.MethodGet, "", nil, headers...)
}

func (b browser) want(ctx context.Context, url string, status int, headers ...string) error {
	res, err := b.get(ctx, url, headers...)
	if err == nil && res.Status != status {
		err = fmt.Errorf("want %d from %s, got %s", status, url, res)
	}
	return err
}

func TestEdge(t *testing.T) {
	e := startEdge(t)
	t.Run("added domains get certificates and others do not", e.testCertificates)
	t.Run("the visitor's address comes through and cannot be forged", e.testAddresses)
	t.Run("each address is throttled after a burst", e.testThrottle)
	t.Run("restarts and a kill fail no request", e.testRestarts)
}

func (e *edge) testCertificates(t *testing.T) {
	w, b, ctx := e.Workspace(t), e.client(1), t.Context()
	testenv.Must(t, b.want(ctx, "https://"+mainHost+"/app/", http.StatusOK))
	testenv.Must(t, b.want(ctx, "https://"+mainHost+"/api/v1/urls", http.StatusOK, "Authorization", "Bearer "+w.Key))
	w.Put("/api/v1/urls/apiary", rig.JSON{"url": destination}).Want(http.StatusCreated)
	testenv.Must(t, b.want(ctx, "https://"+mainHost+"/apiary", http.StatusFound))
	if res, err := b.get(ctx, "http://"+mainHost+"/apiary"); err != nil || !strings.HasPrefix(res.Location(), "https://"+mainHost) {
		t.Errorf("plain HTTP gave %v, %v", res, err)
	}

	uncertified := func(host string) {
		t.Helper()
		_, err := b.get(ctx, "https://"+host+"/")
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok {
			t.Errorf("%s gave %v", host, err)
		}
	}
	uncertified("stranger.test")
	uncertified("brand.test")
	w.AddDomain(rig.JSON{"domain": "brand.test"})
	code := w.Create(rig.JSON{"url": destination, "domain": "brand.test"})
	testenv.Eventually(t, func() error { return b.want(ctx, "https://brand.test/"+code, http.StatusFound) })
	uncertified("stranger.test")
	if strings.Contains(read(t, e.storage), "stranger") {
		t.Error("the stranger has a certificate")
	}
}

func (e *edge) testAddresses(t *testing.T) {
	w := e.Workspace(t)
	code := w.Shorten(destination)
	for n := range 3 {
		for i := range 4 {
			forged := fmt.Sprint("8.8.8.", i)
			testenv.Must(t, e.client(10+n).want(t.Context(), "https://"+mainHost+"/"+code, http.StatusFound, "X-Forwarded-For", forged, "X-Real-Ip", forged))
		}
	}
	w.AwaitClicks(code, 12)
	if stats := w.Get("/api/v1/urls/" + code + "/stats"); stats.JSON()["visitors"] != 3.0 {
		t.Errorf("want 3 visitors, got %s", stats)
	}
}

func (e *edge) testThrottle(t *testing.T) {
	const burst, flood = 500, 20_000
	url, b := "https://"+mainHost+"/healthz", e.client(21)
	var served, throttled atomic.Int64
	inParallel(16, func(int) {
		for throttled.Load() == 0 && served.Load() < flood {
			switch res, err := b.get(t.Context(), url); {
			case err == nil && res.Status == http.StatusOK:
				served.Add(1)
			case err == nil && res.Status == http.StatusTooManyRequests:
				throttled.Add(1)
			default:
				t.Errorf("got %v, %v", res, err)
				return
			}
		}
	})()
	if served.Load() < burst || throttled.Load() == 0 {
		t.Errorf("%d requests were served and %d throttled", served.Load(), throttled.Load())
	}
	testenv.Must(t, e.client(22).want(t.Context(), url, http.StatusOK))
}

func (e *edge) testRestarts(t *testing.T) {
	const workers, visitsPerAddress = 16, 400 // within the burst
	least := int64(rig.Size(2_000, 100_000))
	w, ctx := e.Workspace(t), t.Context()
	code := w.Shorten(destination)
	var sent, failed, addresses atomic.Int64
	var done atomic.Bool
	wait := inParallel(workers, func(int) {
		for !done.Load() {
			b := e.client(100 + int(addresses.Add(1)))
			for i := 0; i < visitsPerAddress && !done.Load(); i++ {
				sent.Add(1)
				if err := b.want(ctx, "https://"+mainHost+"/"+code, http.StatusFound); err != nil && failed.Add(1) < 5 {
					t.Error(err)
				}
			}
			b.CloseIdleConnections()
		}
	})
	defer wait()
	defer done.Store(true)

	// Each step waits until the proxy uses the redirector again, as a rolling restart must.
	awaitTraffic := func(r *rig.Service) {
		testenv.Eventually(t, func() error {
			if n, err := r.Metric(ctx, "hoplog_visit_duration_seconds_count", `status="3xx"`); err != nil || n < 100 {
				return errors.Join(err, fmt.Errorf("%s has answered %v visits", r.Name, n))
			}
			return nil
		})
	}
	kills := 0
	for ; kills == 0 || sent.Load() < least; kills++ {
		for _, r := range e.Redirectors {
			awaitTraffic(r)
			testenv.Must(t, r.Restart(ctx))
			awaitTraffic(r)
		}
		victim := e.Redirectors[kills%2]
		victim.Kill()
		testenv.Must(t, victim.Start(ctx))
		awaitTraffic(victim)
	}
	done.Store(true)
	wait()

	// A redirector may die between recording a click and answering; the proxy's retry is then a second request.
	var clicks int64
	testenv.Eventually(t, func() error {
		counted, _ := w.Get("/api/v1/urls/" + code + "/stats").JSON()["clicks"].(float64)
		if clicks = int64(counted); clicks < sent.Load() || clicks > sent.Load()+int64(kills*workers) {
			return fmt.Errorf("%d clicks were counted for %d requests", clicks, sent.Load())
		}
		return nil
	})
	t.Logf("%d requests, %d restarts, %d kills: %d failed, %d clicks", sent.Load(), 2*kills, kills, failed.Load(), clicks)
}
