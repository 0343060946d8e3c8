package links_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// extraRedirector starts one more redirector in the full cluster. It is stopped when the test ends.
func extraRedirector(t *testing.T, c *rig.Cluster, program string, env ...string) *rig.Service {
	t.Helper()
	service, err := c.NewService(unique("extra"), program, env...)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, service.Stop()) })
	testenv.Must(t, service.Start(t.Context()))
	return service
}

func TestIdleConnectionsPastTheLimitOnFilesStopNobody(t *testing.T) {
	c := rig.Full(t)
	script := filepath.Join(t.TempDir(), "redirector")
	text := fmt.Sprintf("#!/bin/sh\nulimit -n 1024 && exec '%s'\n", filepath.Join(c.Bin, "redirector"))
	testenv.Must(t, os.WriteFile(script, []byte(text), 0o700))
	program, err := filepath.Rel(c.Bin, script)
	testenv.Must(t, err)
	redirector := extraRedirector(t, c, program)

	for i := range 1100 {
		held, err := net.Dial("tcp", redirector.Addr)
		testenv.Must(t, err)
		defer held.Close()
		if i%2 == 0 {
			_, _ = held.Write([]byte("GET /never-finished"))
		}
	}
	// A new link with a cap needs new connections to Postgres, and its click needs the journal and Kafka.
	w := c.Workspace(t)
	code := w.Create(rig.JSON{"url": secret, "max_clicks": 5})
	visitor := redirector.Visitor()
	visitor.Transport = &http.Transport{DisableKeepAlives: true}
	visitor.For(t).Get("/" + code).WantRedirect(secret)
	w.AwaitClicks(code, 1)
}

func TestAVisitorWithTooManyCookiesGetsAPage(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	cookie := "a=" + strings.Repeat("x", 17_000)
	shows(t, w.Visit(w.Shorten(secret), "Cookie", cookie).Want(431), "<h1>This request is too large")
	refused(t, w.Get(urls, "Cookie", cookie), 431, "")
	shows(t, rig.Up(t).Redirectors[0].Visitor().For(t).Delete("/anything").Want(405), "<h1>")
}

func TestAnUntrustedProxyIsReportedUntilItIsTrusted(t *testing.T) {
	const path, network = "/api/v1/operator/untrusted-proxies", "127.0.0.0/24"
	c := rig.Full(t)
	w, operator := c.Workspace(t), c.Admin.For(t)
	rule := rig.JSON{"url": "example.com/us", "countries": []string{"US"}}
	code := w.Create(rig.JSON{"url": "example.com/other", "rules": []rig.JSON{rule}})
	doctor := func() string {
		// Its status depends on checks that are not the subject here.
		cmd := c.Command(t.Context(), "hoplog", "doctor", "--data", t.TempDir(), "--postgres-url", c.PostgresURL)
		output, _ := cmd.Output()
		return string(output)
	}
	w.Visit(code, "X-Forwarded-For", "8.8.8.8").WantRedirect("https://example.com/us") // loopback, by default
	hides(t, operator.Get(path).Want(200), network)

	redirector := extraRedirector(t, c, "redirector", "HOPLOG_TRUSTED_PROXIES=none")
	redirector.Visitor().For(t).Get("/"+code, "X-Forwarded-For", "8.8.8.8").WantRedirect("https://example.com/other")
	testenv.Eventually(t, func() error {
		if answer := operator.Get(path).Want(200); !strings.Contains(string(answer.Body), network) {
			return fmt.Errorf("got %s", answer)
		}
		return nil
	})
	w.Get(path).Want(403)
	if log := redirector.Log(); !strings.Contains(log, network) || strings.Contains(log, "8.8.8.8") {
		t.Errorf("the log says: %s", log)
	}
	if report := doctor(); !strings.Contains(report, "warn  Forwarding") || !strings.Contains(report, network) {
		t.Errorf("the doctor says: %s", report)
	}

	redirector.Env = nil
	testenv.Must(t, redirector.Restart(t.Context()))
	hides(t, operator.Get(path).Want(200), network)
	if report := doctor(); !strings.Contains(report, "ok    Forwarding") {
		t.Errorf("the doctor says: %s", report)
	}
}
