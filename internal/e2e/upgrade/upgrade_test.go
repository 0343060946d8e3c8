package upgrade

import (
	"fmt"
	"net/http"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestTheReleasesDataFolderAndBackupOpenWhole(t *testing.T) {
	c, day := rig.New(t, rig.Options{Bin: released(t), Env: settings}), time.Now()
	w := fill(t, c)
	visits := w.follow(c.API)
	w.api(c.API).AwaitStatistics()
	answers := w.read(c.API, day)
	backup := filepath.Join(t.TempDir(), "backup")
	hoplog(t, c, "backup", backup, "--data", c.API.Dir)

	useToday(t, c)
	t.Run("backup", func(t *testing.T) {
		dir := t.TempDir()
		hoplog(t, c, "restore", backup, "--data", filepath.Join(dir, "hoplog"))
		restored := rig.New(t, rig.Options{Dir: dir, Env: append(settings, "HOPLOG_BASE_URL="+c.BaseURL)})
		w := *w
		w.t = t
		w.wantSame("answers", answers, w.read(restored.API, day))
		w.wantSame("visits", visits, w.follow(restored.API))
	})

	// The release crashes with another workspace's clicks in its journal, and in a batch that it could not finish.
	operator := c.Admin.For(t)
	operator.Put(v1+"/urls/unsent", rig.JSON{"url": "example.com"}).Want(http.StatusCreated)
	clickHouse, err := c.EnginePid("clickhouse")
	testenv.Must(t, err)
	testenv.Must(t, syscall.Kill(clickHouse, syscall.SIGSTOP))
	for i := range 20 {
		c.API.Visitor().For(t).Get("/unsent").Want(http.StatusFound)
		if i == 0 {
			testenv.Eventually(t, func() error { return c.Pool.QueryRow(t.Context(), `SELECT FROM click_batches`).Scan() })
		}
	}
	c.API.Kill()
	_ = syscall.Kill(clickHouse, syscall.SIGKILL)

	testenv.Must(t, c.API.Start(t.Context()))
	api := w.api(c.API)
	w.api(c.API).AwaitStatistics()
	w.await(operator, "/urls/unsent/stats", "clicks", 20)
	w.wantSame("answers", answers, w.read(c.API, day))
	w.wantSame("visits", visits, w.follow(c.API))
	w.wantWaitingMessages(c)

	// What the release handed out still works, and its visitors are not counted anew.
	w.convert(api)
	w.await(api, "/urls/shop/stats", "conversions", 2)
	w.visit(c.API, 4)
	w.await(api, "/urls/plain/stats", "clicks", w.counted)
	w.await(api, "/urls/plain/stats", "visitors", 4)
	c.Client("").For(t).Post(v1+"/session", rig.JSON{"email": "ann@example.com", "password": password}).Want(http.StatusOK)
	operator.Post(v1+"/urls", rig.JSON{"url": "example.com", "code": "deleted"}).Want(http.StatusConflict)
	c.API.Visitor().For(t).Get("/plain", "Host", "gone.example.test").Want(http.StatusNotFound)
}

func TestTheReleaseAndTodaysProgramsWorkSideBySide(t *testing.T) {
	c, day := rig.New(t, rig.Options{Full: true, Bin: released(t), Env: settings}), time.Now()
	w := fill(t, c)
	oldAPI, oldRedirector, newRedirector := c.API, c.Redirectors[0], c.Redirectors[1]
	visits := w.follow(oldRedirector)
	w.api(oldAPI).AwaitStatistics()
	answers := w.read(oldAPI, day)

	useToday(t, c)
	newAPI, err := c.NewService("todays-api", "api")
	testenv.Must(t, err)
	testenv.Must(t, newAPI.Start(t.Context()))
	testenv.Must(t, newRedirector.Restart(t.Context()))
	for _, api := range []*rig.Service{oldAPI, newAPI} {
		w.wantSame(api.Name, answers, w.read(api, day))
	}
	for _, redirector := range c.Redirectors {
		w.wantSame(redirector.Name, visits, w.follow(redirector))
	}

	// Each write, by either API, is served at once by both redirectors.
	apis := []rig.Caller{w.api(oldAPI), w.api(newAPI)}
	wantServed := func(code string, status int, location string, headers ...string) {
		t.Helper()
		for _, redirector := range c.Redirectors {
			if answer := redirector.Visitor().For(t).Get("/"+code, headers...); answer.Status != status || answer.Location() != location {
				t.Fatalf("%s: want %d %s, got %s", redirector.Name, status, location, answer)
			}
		}
	}
	for i := range 20 {
		code, one, other := fmt.Sprint("round-", i), apis[i%2], apis[1-i%2]
		one.Put(v1+"/urls/"+code, rig.JSON{"url": "https://example.com/1"}).Want(http.StatusCreated)
		wantServed(code, http.StatusFound, "https://example.com/1")
		other.Patch(v1+"/urls/"+code, rig.JSON{"url": "https://example.com/2"}).Want(http.StatusOK)
		wantServed(code, http.StatusFound, "https://example.com/2")
		one.Delete(v1 + "/urls/" + code).Want(http.StatusNoContent)
		wantServed(code, http.StatusNotFound, "")
	}

	// No protection fails open: a claim serves nothing, and a workspace is not disabled while that would be ignored.
	operator := (&rig.Client{URL: newAPI.URL, Key: c.Admin.Key}).For(t)
	apis[1].Post(v1+"/domains", rig.JSON{"domain": "new.example.test", "root_url": "example.com/new"}).Want(http.StatusCreated)
	wantServed("", http.StatusNotFound, "", "Host", "new.example.test")
	operator.Post(v1+"/operator/domain-claims/"+w.workspace+"/new.example.test/approve", nil).Want(http.StatusOK)
	wantServed("", http.StatusFound, "https://example.com/new", "Host", "new.example.test")
	disable := v1 + "/operator/workspaces/" + w.workspace + "/disable"
	operator.Post(disable, nil).Want(http.StatusConflict)

	// Each aggregator counts the clicks of both redirectors; today's finds them waiting in Kafka.
	w.visit(oldRedirector, 8)
	w.visit(newRedirector, 8)
	w.await(apis[1], "/urls/plain/stats", "clicks", w.counted)
	testenv.Must(t, c.Aggregator.Stop())
	w.visit(oldRedirector, 8)
	w.visit(newRedirector, 8)
	testenv.Must(t, c.Aggregator.Start(t.Context()))
	w.api(newAPI).AwaitStatistics()
	for _, api := range apis {
		w.await(api, "/urls/plain/stats", "clicks", w.counted)
		w.await(api, "/urls/plain/stats", "visitors", 4)
	}
	w.wantWaitingMessages(c)

	testenv.Must(t, oldRedirector.Restart(t.Context()))
	operator.Post(disable, nil).Want(http.StatusNoContent)
	wantServed("plain", http.StatusGone, "")
}
