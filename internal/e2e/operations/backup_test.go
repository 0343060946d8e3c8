package operations

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func awaitStat(t *testing.T, api rig.Caller, code, field string, want int64) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if stats := api.Get("/api/v1/urls/" + code + "/stats"); stats.JSON()[field] != float64(want) {
			return fmt.Errorf("want %d %s, got %s", want, field, stats)
		}
		return nil
	})
}

// generate returns 1,000 new codes of each generator that counts.
func generate(t *testing.T, api rig.Caller, length int) (codes []string) {
	t.Helper()
	for _, generator := range []string{"counter", "sequential", "snowflake-compact"} {
		item := rig.JSON{"url": destination, "generator": generator, "code_length": length, "archived": true}
		var created struct{ Items []struct{ Code string } }
		api.Post("/api/v1/urls:batch", rig.JSON{"items": slices.Repeat([]rig.JSON{item}, 1000)}).Want(http.StatusOK).Decode(&created)
		for _, l := range created.Items {
			if codes = append(codes, l.Code); l.Code == "" {
				t.Fatalf("the %s generator has failed", generator)
			}
		}
	}
	return codes
}

func TestRestoreGivesBackLinksAccountsAndStatistics(t *testing.T) {
	old, ctx := rig.Up(t), t.Context()
	w := old.Workspace(t)
	code := w.Create(rig.JSON{"url": destination, "title": "Grüße", "tags": []string{"spring"}})
	for i := range 20 {
		w.Visit(code, "X-Forwarded-For", fmt.Sprint("8.8.8.", i%5)).WantRedirect(destination)
	}
	w.AwaitClicks(code, 20)
	login := rig.JSON{"email": testenv.Name() + "@example.com", "password": "a long enough password"}
	owner := old.Command(ctx, "hoplog", "admin", "owner", login["email"].(string), "--data", old.API.Dir, "--workspace", fmt.Sprint(w.ID))
	owner.Stdin = strings.NewReader(login["password"].(string))
	run(t, owner)

	generate(t, w.Caller, 7) // so that the backup holds some counters, and lacks those of other lengths
	backup := filepath.Join(t.TempDir(), "it's a backup")
	run(t, old.Command(ctx, "hoplog", "backup", backup, "--data", old.API.Dir))
	refuse(t, old.Command(ctx, "hoplog", "backup", backup, "--data", old.API.Dir), "is not empty")
	refuse(t, old.Command(ctx, "hoplog", "backup", backup+"2", "--data", t.TempDir()), "found no Hoplog")

	lost := old.Workspace(t)
	printed := slices.Concat(generate(t, w.Caller, 7), generate(t, w.Caller, 8))

	dir := t.TempDir()
	data := filepath.Join(dir, "hoplog") // where the rig's `hoplog up` looks
	run(t, old.Command(ctx, "hoplog", "restore", backup, "--data", data))
	refuse(t, old.Command(ctx, "hoplog", "restore", backup, "--data", data), "never overwrites")
	run(t, old.Command(ctx, "hoplog", "backup", backup+"2", "--data", data)) // also while stopped

	restored := rig.New(t, rig.Options{Dir: dir, Env: []string{"HOPLOG_BASE_URL=" + old.BaseURL}})
	api := restored.Client(w.Key).For(t)
	moment := time.Now().UTC().Format(time.RFC3339) // so that both series end at the same time
	w.AwaitStatistics()
	api.AwaitStatistics()
	for _, path := range []string{"/urls", "/members", "/urls/" + code + "/stats", "/stats/breakdown?by=country", "/stats/timeseries?tz=Asia/Kathmandu&to=" + moment} {
		want, got := w.Get("/api/v1"+path).Want(http.StatusOK).JSON(), api.Get("/api/v1"+path).Want(http.StatusOK).JSON()
		for _, moving := range []string{"as_of", "from", "to"} {
			delete(want, moving)
			delete(got, moving)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s was\n%v\nand is\n%v", path, want, got)
		}
	}
	restored.Admin.For(t).Get("/api/v1/urls").Want(http.StatusOK)
	if fresh := restored.Workspace(t); fresh.ID <= lost.ID {
		t.Errorf("the new workspace %d could get the clicks of the lost workspace %d", fresh.ID, lost.ID)
	}
	for _, code := range slices.Concat(generate(t, api, 7), generate(t, api, 8)) {
		if slices.Contains(printed, code) {
			t.Fatalf("the code %s was issued before the restore, and again after it", code)
		}
	}
	if answer := restored.Client("").For(t).Post("/api/v1/session", login, "Sec-Fetch-Site", "same-origin"); answer.Status >= 300 {
		t.Errorf("signing in: %s", answer)
	}

	for _, address := range []string{"8.8.8.1", "8.8.8.99"} { // one visitor from before, and a new one
		restored.API.Visitor().For(t).Get("/"+code, "X-Forwarded-For", address).WantRedirect(destination)
	}
	awaitStat(t, api, code, "clicks", 22)
	awaitStat(t, api, code, "visitors", 6)

	manifest := filepath.Join(backup, "manifest.json")
	newer := strings.Replace(read(t, manifest), `"postgres_schema": `, `"postgres_schema": 99`, 1)
	testenv.Must(t, os.WriteFile(manifest, []byte(newer), 0o600))
	refuse(t, old.Command(ctx, "hoplog", "restore", backup, "--data", t.TempDir()), "newer schema")
	testenv.Must(t, os.Remove(manifest))
	refuse(t, old.Command(ctx, "hoplog", "restore", backup, "--data", t.TempDir()), "not a complete backup")
}

// A backup taken amid traffic lacks the later clicks. Reading the whole topic again must add those, and only those.
func TestARestoreThenAReplayCountsEveryClickOnce(t *testing.T) {
	c, ctx := rig.Full(t), t.Context()
	w := c.Workspace(t)
	code := w.Shorten(destination)
	var visits atomic.Int64
	traffic, stop := context.WithCancel(ctx)
	wait := inParallel(2, func(i int) {
		for ; traffic.Err() == nil; time.Sleep(2 * time.Millisecond) {
			if res, err := c.Redirectors[i].Visit(ctx, code); err != nil || res.Status != http.StatusFound {
				t.Errorf("a visit during the backup: %v, %v", res, err)
				return
			}
			visits.Add(1)
		}
	})
	defer wait()
	defer stop()
	testenv.Eventually(t, func() error {
		if stats := w.Get("/api/v1/urls/" + code + "/stats"); stats.JSON()["clicks"] == 0.0 {
			return fmt.Errorf("nothing is counted yet: %s", stats)
		}
		return nil
	})

	backup, place := filepath.Join(t.TempDir(), "backup"), "File('"+testenv.Name()+"')"
	command := []string{"backup", backup, "--data", c.API.Dir, "--postgres-url", c.PostgresURL + "&pool_max_conns=4", "--clickhouse-url", c.ClickHouseURL}
	refuse(t, c.Command(ctx, "hoplog", command...), "--clickhouse-place")
	run(t, c.Command(ctx, "hoplog", append(command, "--clickhouse-place", place)...))
	stop()
	wait()
	w.AwaitClicks(code, int(visits.Load()))

	postgresURL, clickHouseURL := testenv.NewPostgresDatabase(t, c.PostgresURL), testenv.NewClickHouseDatabase(t, c.ClickHouseURL)
	dir := t.TempDir()
	run(t, c.Command(ctx, "hoplog", "restore", backup, "--data", filepath.Join(dir, "hoplog"),
		"--postgres-url", postgresURL, "--clickhouse-url", clickHouseURL, "--clickhouse-place", place))
	restored := rig.New(t, rig.Options{Env: []string{
		"HOPLOG_POSTGRES_URL=" + postgresURL, "HOPLOG_CLICKHOUSE_URL=" + clickHouseURL,
		"HOPLOG_KAFKA_BROKERS=" + c.KafkaBrokers[0], "HOPLOG_KAFKA_GROUP=" + testenv.Name(),
	}, Dir: dir})
	api := restored.Client(w.Key).For(t)
	api.AwaitStatistics()
	awaitStat(t, api, code, "clicks", visits.Load())
}
