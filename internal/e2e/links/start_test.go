package links_test

import (
	"errors"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestAWrongSettingIsNamedAtStart(t *testing.T) {
	c := rig.Full(t)
	for _, wrong := range []struct{ program, setting string }{
		{"api", "HOPLOG_POSTGRES_URL="},
		{"api", "HOPLOG_POSTGRES_URL=mysql://x"},
		{"api", "HOPLOG_POSTGRES_URL=" + c.PostgresURL + "&password=wrong"},
		{"api", "HOPLOG_BASE_URL=s.test/short"},
		{"api", "HOPLOG_GENERATOR=dice"},
		{"api", "HOPLOG_ALLOWED_SCHEMES=javascript"},
		{"api", "HOPLOG_LISTEN=" + c.API.Addr},
		{"redirector", "HOPLOG_TRUSTED_PROXIES=10.0.0.0/33"},
		{"redirector", "HOPLOG_MAX_CONNECTIONS=0"},
		{"redirector", "HOPLOG_KAFKA_BROKERS="},
		{"aggregator", "HOPLOG_CLICKHOUSE_URL="},
		{"aggregator", "HOPLOG_GEO_DATABASE=/no/such.mmdb"},
	} {
		service, err := c.NewService(unique("wrong"), wrong.program, wrong.setting)
		testenv.Must(t, err)
		testenv.Must(t, service.Launch())
		name, _, _ := strings.Cut(wrong.setting, "=")
		if service.Wait() == nil || !strings.Contains(service.Log(), name) {
			t.Errorf("%s with %s printed: %s", wrong.program, wrong.setting, service.Log())
		}
	}
}

func TestServicesStartTogetherOnEmptyDatabasesBeforeTheirEngines(t *testing.T) {
	c := rig.Full(t)
	for _, statement := range []string{`DROP DATABASE IF EXISTS fresh (FORCE)`, `CREATE DATABASE fresh`} {
		_, err := c.Pool.Exec(t.Context(), statement)
		testenv.Must(t, err)
	}
	name := strings.ReplaceAll(unique("fresh"), "-", "")
	env := []string{
		"HOPLOG_POSTGRES_URL=" + strings.Replace(c.PostgresURL, "/hoplog?", "/fresh?", 1), "HOPLOG_POSTGRES_REPLICA_URLS=",
		"HOPLOG_CLICKHOUSE_URL=" + strings.TrimSuffix(c.ClickHouseURL, "hoplog") + name,
		"HOPLOG_KAFKA_TOPIC=" + name, "HOPLOG_KAFKA_GROUP=" + name,
	}
	c.Engines.Postgres.Stop()
	var services []*rig.Service
	for _, program := range []string{"aggregator", "redirector", "api", "api"} {
		service, err := c.NewService(unique(program), program, env...)
		testenv.Must(t, errors.Join(err, service.Launch()))
		services = append(services, service)
	}
	for _, service := range services {
		probes := (&rig.Client{URL: service.URL}).For(t)
		testenv.Eventually(t, func() error {
			_, err := probes.Do(t.Context(), "GET", "/healthz", nil)
			return err
		})
		probes.Get("/healthz").Want(200)
		probes.Get("/readyz").Want(503)
	}
	testenv.Must(t, c.Engines.Postgres.Start(t.Context()))
	c.Pool.Reset()
	for _, service := range services {
		testenv.Must(t, service.Start(t.Context()))
		(&rig.Client{URL: service.URL}).For(t).Get("/metrics").Want(404)
	}
	for _, service := range services {
		testenv.Must(t, service.Stop())
	}
}
