package operations

import (
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestAlertRulesFireWhenTheyShouldAndSayWhatToDo(t *testing.T) {
	path := inRepo(t, "deploy/prometheus/alerts.yml")
	run(t, tool(t, "promtool", "check", "rules", path))
	run(t, tool(t, "promtool", "test", "rules", inRepo(t, "deploy/prometheus/alerts_test.yml")))
	for _, rule := range strings.Split(read(t, path), "- alert: ")[1:] {
		name, _, _ := strings.Cut(rule, "\n")
		wantPhrases(t, rule, "summary: ", "action: ")
		wantPhrases(t, read(t, inRepo(t, "deploy/prometheus/alerts_test.yml")), name)
	}
}

func TestTheServicesHaveEveryMetricThatAlertsAndDocsName(t *testing.T) {
	c := rig.Full(t)
	w := c.Workspace(t)
	w.Visit(w.Shorten(destination))
	var served strings.Builder
	for _, service := range []*rig.Service{c.API, c.Redirectors[0], c.Aggregator} {
		served.Write((&rig.Client{URL: service.MetricsURL}).For(t).Get("").Want(http.StatusOK).Body)
		service.Visitor().For(t).Get("/metrics").Want(http.StatusNotFound)
	}
	named := read(t, inRepo(t, "deploy/prometheus/alerts.yml")) + read(t, inRepo(t, "docs/operations.md"))
	for _, name := range regexp.MustCompile(`\bhoplog_[a-z][a-z_]+`).FindAllString(named, -1) {
		if !strings.Contains(served.String(), "\n"+name) {
			t.Errorf("no service has the metric %s", name)
		}
	}
}

func TestDoctor(t *testing.T) {
	c := rig.Full(t)
	doctor := func(args ...string) *exec.Cmd {
		return c.Command(t.Context(), "hoplog", append([]string{
			"doctor", "--data", t.TempDir(), "--base-url", c.BaseURL, "--postgres-url", c.PostgresURL, "--clickhouse-url", c.ClickHouseURL,
			"--kafka-brokers", c.KafkaBrokers[0], "--postgres-replica-urls", c.Engines.ReplicaURL,
		}, args...)...)
	}
	// The services are ready before a new topic's partitions have their leaders.
	testenv.Eventually(t, func() error { return doctor().Run() })
	wantPhrases(t, run(t, doctor()), "ok    Postgres", "ok    Replica 1", "ok    Kafka", "ok    Address", "ok    Proxy", "GB free for its data; version 26")
	wantPhrases(t, run(t, c.Command(t.Context(), "hoplog", "doctor", "--data", rig.Up(t).API.Dir)), "ok    Postgres", "HOPLOG_BASE_URL is not set")

	refuse(t, c.Command(t.Context(), "hoplog", "doctor", "--data", t.TempDir()), "FAULT Postgres", "FAULT ClickHouse", "Start `hoplog up`")
	refuse(t, doctor("--base-url", "https://"+freeAddr(t), "--trusted-proxies", "none"),
		"FAULT Address", "FAULT Proxy", "Set HOPLOG_TRUSTED_PROXIES")
	refuse(t, doctor("--trusted-proxies", "0.0.0.0/0"), "any visitor can claim any address")
	refuse(t, doctor("--postgres-url", c.Engines.ReplicaURL), "this server is a replica")
	refuse(t, doctor("--clickhouse-url", "clickhouse://"+freeAddr(t)), "FAULT ClickHouse", "Check HOPLOG_CLICKHOUSE_URL")

	// A database of its own, where no running service moves the times on.
	pool := testenv.Pool(t)
	for statement, advice := range map[string]string{
		`UPDATE watermark SET as_of = now() - interval '1 hour'`:                                          "Start an aggregator",
		`INSERT INTO journals (source, sent_until, seen_at) VALUES (1, now() - interval '1 hour', now())`: "cannot empty their journals",
	} {
		_, err := pool.Exec(t.Context(), "DELETE FROM journals; "+statement)
		testenv.Must(t, err)
		refuse(t, doctor("--postgres-url", pool.Config().ConnString()), "FAULT Clicks", advice, "1h0m")
	}
}
