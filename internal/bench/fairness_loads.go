package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hoplog/internal/command/links"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/platform/background"
)

// heavyLoad is one kind of costly request, which several clients send over and over.
type heavyLoad struct {
	name         string
	clients      int
	method, path string
	body         func(n int) []byte // of the nth request; nil for none
	header       http.Header
	sent         atomic.Int64
}

// statusCounts counts answers by status. The status 0 is a request that got none.
type statusCounts struct {
	mu     sync.Mutex
	counts map[int]int
}

func (s *statusCounts) add(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts == nil {
		s.counts = map[int]int{}
	}
	s.counts[status]++
}

var heavyTransport = &http.Transport{MaxIdleConnsPerHost: 1000}

// repeat sends requests until ctx ends. It pauses after a refusal, so that the clients do not take the CPU that is
// being measured.
func (l *heavyLoad) repeat(ctx context.Context, answers *statusCounts) {
	for ctx.Err() == nil {
		status := l.send(ctx)
		if status != 0 || ctx.Err() == nil {
			answers.add(status)
		}
		if status == 0 || status >= http.StatusBadRequest {
			background.Sleep(ctx, 250*time.Millisecond)
		}
	}
}

func (l *heavyLoad) send(ctx context.Context) (status int) {
	var body []byte
	if l.body != nil {
		body = l.body(int(l.sent.Add(1)))
	}
	request, err := http.NewRequestWithContext(ctx, l.method, l.path, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header = l.header
	response, err := heavyTransport.RoundTrip(request)
	if err == nil {
		status = response.StatusCode
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	return status
}

// heavyLoads fills a workspace, and returns the costliest requests that it may send.
func heavyLoads(ctx context.Context, c *rig.Cluster, receiver string, webhooks int) ([]*heavyLoad, error) {
	_, api, err := c.NewWorkspace(ctx, "Heavy")
	if err != nil {
		return nil, err
	}
	codes, err := createLinks(ctx, api, 20_000, plainLink)
	if err != nil {
		return nil, err
	}
	large, err := createLinks(ctx, api, 3, func(int) rig.JSON {
		return withRules(func(n int) string {
			noise := make([]byte, 6000) // which Postgres cannot compress
			_, _ = rand.Read(noise)
			return destination(n) + base64.RawURLEncoding.EncodeToString(noise)
		})
	})
	if err != nil {
		return nil, err
	}
	if _, err := visitsTo(codes, skewed).send(ctx, c.Redirectors[0].Addr, 3*time.Second); err != nil {
		return nil, err
	}
	for range webhooks {
		webhook := rig.JSON{"url": receiver, "events": []string{"link.created", "link.updated"}}
		if err := call(ctx, api, http.MethodPost, "/api/v1/webhooks", webhook, nil); err != nil {
			return nil, err
		}
	}
	var share struct{ URL string }
	if err := call(ctx, api, http.MethodPost, "/api/v1/shares", rig.JSON{"name": "All"}, &share); err != nil {
		return nil, err
	}
	_, token, _ := strings.Cut(share.URL, "#")
	header := http.Header{"Authorization": {"Bearer " + api.Key}, "Hoplog-Share": {token}}
	load := func(name string, clients int, route string, body func(int) []byte) *heavyLoad {
		method, path, _ := strings.Cut(route, " ")
		return &heavyLoad{
			name: name, clients: clients, method: method, path: api.URL + "/api/v1" + path, body: body, header: header,
		}
	}
	always := func(body []byte) func(int) []byte { return func(int) []byte { return body } }
	chained := withRules(func(n int) string { return c.BaseURL + "/" + codes[n] })
	const ranking = "/stats/breakdown?by=link&limit=1000&visitors=true"
	return []*heavyLoad{
		load("edits", 4, "PATCH /urls:batch", func(n int) []byte {
			return batchOf(1000, func(i int) rig.JSON {
				return rig.JSON{"code": large[0], "patch": rig.JSON{"title": fmt.Sprint(n, ".", i)}}
			})
		}),
		load("loops", 4, "POST /urls:batch", always(batchOf(1000, func(int) rig.JSON { return chained }))),
		load("passwords", 4, "POST /urls:batch", always(batchOf(1000, func(n int) rig.JSON {
			return rig.JSON{"url": destination(n), "password": fmt.Sprint("open sesame ", n%links.MaxBatchPasswords)}
		}))),
		load("creates", 300, "POST /urls", always([]byte(`{"url":"example.com"}`))),
		load("lists", 100, "GET /urls?limit=1000&q=shop", nil),
		load("imports", 10, "POST /imports", func(n int) []byte { return []byte(listOf(n*10_000, 10_000)) }),
		load("exports", 10, "GET /exports?format=ndjson", nil),
		load("click-exports", 10, "GET /stats/clicks", nil),
		load("live", 200, "GET /stats/live", nil),
		load("statistics", 20, "GET "+ranking, nil),
		load("share", 20, "GET /shared"+ranking, nil),
	}, nil
}

// withRules is the request for a link with as many rules as it may have.
func withRules(destination func(int) string) rig.JSON {
	rules := make([]rig.JSON, 100)
	for i := range rules {
		rules[i] = rig.JSON{"url": destination(i), "countries": []string{"DE"}}
	}
	return rig.JSON{"url": "example.com", "rules": rules}
}

func batchOf(n int, item func(int) rig.JSON) []byte {
	items := make([]rig.JSON, n)
	for i := range items {
		items[i] = item(i)
	}
	body, _ := json.Marshal(rig.JSON{"items": items})
	return body
}

// listOf returns a file to import, with n destinations.
func listOf(first, n int) string {
	lines := slices.Grow([]string{"url"}, n)
	for i := range n {
		lines = append(lines, destination(first+i))
	}
	return strings.Join(lines, "\n")
}
