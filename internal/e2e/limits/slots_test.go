//go:build linux

package limits

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// begin sends the head of a request, and then nothing more, as a slow client does. It reads nothing either.
func begin(t *testing.T, c *rig.Cluster, from rig.Workspace, route string, length int) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", c.API.Addr)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	method, path, _ := strings.Cut(route, " ")
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		method, v1+path, c.API.Addr, from.Key, length, strings.Repeat(" ", min(length, 20_000)))
	testenv.Must(t, err)
	return conn
}

// statuses returns the status of each connection's answer, as soon as it has one, or 0 if none comes.
func statuses(conns []net.Conn) <-chan int {
	all := make(chan int, len(conns))
	for _, conn := range conns {
		go func() {
			var version string
			var status int
			_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
			_, _ = fmt.Fscan(conn, &version, &status)
			all <- status
		}()
	}
	return all
}

// largeLink has about 800 KB.
func largeLink(filler string) rig.JSON {
	rules := make([]rig.JSON, 100)
	for i := range rules {
		rules[i] = rig.JSON{"url": "https://example.com/" + strings.Repeat(filler, 8000), "countries": []string{"DE"}}
	}
	return rig.JSON{"url": "example.com", "rules": rules}
}

func TestOneWorkspaceCannotHoldAllImportsExportsOrStreams(t *testing.T) {
	c := capped(t)
	heavy, other := c.Workspace(t), c.Workspace(t)
	createLinks(heavy, 18, largeLink("x")) // more than a connection's buffers take, so that exports stay open

	for _, kind := range []struct {
		route                   string
		length, tries, admitted int
	}{
		{"POST /imports", 1 << 20, 8, 2},
		{"GET /exports?format=ndjson", 0, 16, 4},
		{"GET /stats/live", 0, 200, 50},
	} {
		var conns []net.Conn
		for range kind.tries {
			conns = append(conns, begin(t, c, heavy, kind.route, kind.length))
		}
		answers := statuses(conns)
		for refused := 0; refused < kind.tries-kind.admitted; {
			switch status := <-answers; status {
			case http.StatusTooManyRequests:
				refused++
			case http.StatusOK:
			default:
				t.Fatalf("%s answered %d", kind.route, status)
			}
		}
	}
	heavy.Post(v1+"/imports", strings.Repeat("example.com\n", 1<<20)).Want(429) // and not a reset connection
	other.Post(v1+"/imports", "url\nexample.com").Want(200)
	other.Patch(v1+"/workspace", rig.JSON{"name": "Acme"}).Want(200)
	for path, want := range map[string]string{"/exports": "acme-links-", "/stats/clicks": "acme-clicks-"} {
		if got := other.Get(v1 + path).Want(200).Header.Get("Content-Disposition"); !strings.Contains(got, want) {
			t.Errorf("%s is saved as %s", path, got)
		}
	}
	if status, _ := open(t, other.Client, v1+"/stats/live"); status != http.StatusOK {
		t.Errorf("the other workspace's stream got %d", status)
	}
}

func TestSlowClientsHoldLittleMemoryAndKeepNobodyElseOut(t *testing.T) {
	c := capped(t)
	heavy, other := c.Workspace(t), c.Workspace(t)
	createLinks(heavy, 4, largeLink("x"))
	for range 100 {
		begin(t, c, heavy, "POST /urls:batch", 16<<20)
		conn := begin(t, c, heavy, "GET /urls", 0)
		testenv.Must(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	}
	if codes := createLinks(other, 10, largeLink("x")); codes[9] == "" {
		t.Error("the other workspace's batch was refused")
	}
	other.Get(v1 + "/urls").Want(200)
}

func TestManyLargeBatchesAtOnceTakeTurns(t *testing.T) {
	c := capped(t)
	w := c.Workspace(t)
	// The items are refused only once they are decoded, which spares Postgres's time.
	body := encode(rig.JSON{"items": slices.Repeat([]rig.JSON{{"title": strings.Repeat("x", 1_000_000)}}, 16)})
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			answer, err := w.Do(t.Context(), http.MethodPost, v1+"/urls:batch", body)
			if err != nil || (answer.Status != http.StatusOK && answer.Header.Get("Retry-After") == "") {
				t.Errorf("got %v, %v", answer, err)
			}
		})
	}
	all.Wait()
}

// pages follows a list to its end, and returns its items.
func pages(t *testing.T, w rig.Workspace, path string) (items []rig.JSON) {
	t.Helper()
	for cursor := ""; ; {
		var page struct {
			Items []rig.JSON
			Next  string
		}
		answer := w.Get(v1 + path + "&cursor=" + cursor).Want(200)
		if answer.Decode(&page); len(answer.Body) > 4<<20 {
			t.Errorf("a page of %s has %d bytes", path, len(answer.Body))
		}
		if items, cursor = append(items, page.Items...), page.Next; cursor == "" {
			return items
		}
	}
}

func TestPagesOfLargeLinksAreShortAndMissNone(t *testing.T) {
	c := capped(t)
	w := c.Workspace(t)
	const links, clicked, edits = 14, 7, 6
	codes := createLinks(w, links, largeLink("x"))
	for _, code := range codes[:clicked] {
		w.Visit(code).Want(302)
	}
	w.AwaitClicks(codes[clicked-1], 1)
	for i := range edits {
		w.Patch(v1+"/urls/"+codes[0], largeLink(fmt.Sprint(i))).Want(200)
	}
	for _, list := range []struct {
		path, key string
		want      int
	}{
		{"/urls?limit=1000", "code", links},
		{"/urls?limit=1000&q=example", "code", links},
		{"/urls?limit=1000&sort=clicks", "code", links},
		{"/urls/" + codes[0] + "/history?", "version", edits + 1},
	} {
		items, distinct := pages(t, w, list.path), map[any]bool{}
		for _, item := range items {
			distinct[item[list.key]] = true
		}
		if len(items) != list.want || len(distinct) != list.want {
			t.Errorf("%s gave %d items, %d of them different, of %d", list.path, len(items), len(distinct), list.want)
		}
	}
	export := w.Get(v1 + "/exports?format=ndjson").Want(200).Body
	if report := w.Post(v1+"/imports", export).Want(200).JSON(); report["existing"] != float64(links) {
		t.Errorf("importing the export again gave %.500v", report)
	}
	short := "code,url\n" + strings.Join(codes, ",example.com\n") + ",example.com"
	if report := w.Post(v1+"/imports", short).Want(200).JSON(); report["existing"] != float64(links) {
		t.Errorf("importing short rows for the same links gave %.500v", report)
	}
}

func TestAnExportThatFailsHalfwayDoesNotLookComplete(t *testing.T) {
	c := capped(t)
	w := c.Workspace(t)
	oldest := w.Create(rig.JSON{"url": "example.com", "disabled": true})
	createLinks(w, 4, largeLink("x"))
	_, err := c.Pool.Exec(t.Context(),
		`UPDATE links SET options = '{"of_a_later_release": 1}' WHERE codes[1] = $1`, oldest)
	testenv.Must(t, err)

	_, export := open(t, w.Client, v1+"/exports?format=ndjson")
	if n, err := io.Copy(io.Discard, export); err == nil || n == 0 {
		t.Errorf("the export ended with %v after %d bytes", err, n)
	}
	file := t.TempDir() + "/links.ndjson"
	command := c.Command(t.Context(), "hoplog", "export", "-o", file, "--server", c.API.URL)
	command.Env = append(command.Env, "HOPLOG_KEY="+w.Key)
	if output, err := command.CombinedOutput(); err == nil || !bytes.Contains(output, []byte("no complete answer")) {
		t.Errorf("the command ended with %v: %s", err, output)
	}
}
