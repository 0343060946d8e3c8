package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

// Up and Full return the package's shared cluster of each shape. A test that stops or reconfigures a process takes a
// cluster of its own, from New or Shared.
var (
	Up   = Shared(Options{})
	Full = Shared(Options{Full: true})
)

// Shared returns a function that gives all the tests of a package one cluster, started on first use.
func Shared(opts Options) func(testing.TB) *Cluster {
	shared := testenv.Shared(func() (*Cluster, func() error, error) {
		c, err := Start(context.Background(), opts)
		return c, c.Close, err
	})
	return func(t testing.TB) *Cluster {
		t.Helper()
		c := shared(t)
		c.showLogsOnFailure(t)
		return c
	}
}

// New starts a cluster for one test.
func New(t testing.TB, opts Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), opts)
	testenv.Must(t, err)
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	c.showLogsOnFailure(t)
	return c
}

// Both runs a test on each shared cluster, as the subtests "up" and "full".
func Both(t *testing.T, test func(t *testing.T, c *Cluster)) {
	t.Helper()
	t.Run("up", func(t *testing.T) { test(t, Up(t)) })
	t.Run("full", func(t *testing.T) { test(t, Full(t)) })
}

func (c *Cluster) showLogsOnFailure(t testing.TB) {
	before := map[*Service]int64{}
	for _, service := range c.Services() {
		if info, err := os.Stat(service.logPath()); err == nil {
			before[service] = info.Size()
		}
	}
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		for _, service := range c.Services() {
			if log := service.Log()[before[service]:]; log != "" {
				t.Logf("%s printed:\n%s", service.Name, tail(log))
			}
		}
	})
}

// Size returns how large a heavy check should be: small, or full when TEST_FULL is set.
func Size(small, full int) int {
	if on, _ := strconv.ParseBool(os.Getenv("TEST_FULL")); on {
		return full
	}
	return small
}

// JSON is an object in a request or an answer.
type JSON = map[string]any

// Caller is a Client that fails its test when a request gets no answer. Other goroutines use its Do.
type Caller struct {
	*Client
	t testing.TB
}

// For binds the client to a test.
func (c *Client) For(t testing.TB) Caller { return Caller{Client: c, t: t} }

// Call sends a request, as Do does.
func (c Caller) Call(method, path string, body any, headers ...string) Answer {
	c.t.Helper()
	res, err := c.Do(context.WithoutCancel(c.t.Context()), method, path, body, headers...)
	testenv.Must(c.t, err)
	return Answer{Response: res, t: c.t}
}

// Get sends a GET request.
func (c Caller) Get(path string, headers ...string) Answer {
	c.t.Helper()
	return c.Call(http.MethodGet, path, nil, headers...)
}

// Post sends a POST request.
func (c Caller) Post(path string, body any, headers ...string) Answer {
	c.t.Helper()
	return c.Call(http.MethodPost, path, body, headers...)
}

// Put sends a PUT request.
func (c Caller) Put(path string, body any, headers ...string) Answer {
	c.t.Helper()
	return c.Call(http.MethodPut, path, body, headers...)
}

// Patch sends a PATCH request.
func (c Caller) Patch(path string, body any, headers ...string) Answer {
	c.t.Helper()
	return c.Call(http.MethodPatch, path, body, headers...)
}

// Delete sends a DELETE request.
func (c Caller) Delete(path string, headers ...string) Answer {
	c.t.Helper()
	return c.Call(http.MethodDelete, path, nil, headers...)
}

// AwaitStatistics waits until the statistics have every click from before the call.
func (c Caller) AwaitStatistics() {
	c.t.Helper()
	now := time.Now()
	testenv.Eventually(c.t, func() error {
		var stats struct {
			AsOf time.Time `json:"as_of"`
		}
		if c.Get("/api/v1/stats").Decode(&stats); stats.AsOf.Before(now) {
			return fmt.Errorf("the statistics have reached only %v", stats.AsOf)
		}
		return nil
	})
}

// Answer is a Response whose checks fail the test.
type Answer struct {
	*Response
	t testing.TB
}

// Want checks the status.
func (a Answer) Want(status int) Answer {
	a.t.Helper()
	if a.Status != status {
		a.t.Fatalf("want status %d, got %s", status, a)
	}
	return a
}

// WantRedirect checks for a 302 to the destination.
func (a Answer) WantRedirect(destination string) Answer {
	a.t.Helper()
	if a.Status != http.StatusFound || a.Location() != destination {
		a.t.Fatalf("want a redirect to %s, got %s", destination, a)
	}
	return a
}

// Decode reads the body as JSON.
func (a Answer) Decode(into any) {
	a.t.Helper()
	if err := json.Unmarshal(a.Body, into); err != nil {
		a.t.Fatalf("%v in %s", err, a)
	}
}

// JSON returns the body as an object.
func (a Answer) JSON() (object JSON) {
	a.t.Helper()
	a.Decode(&object)
	return object
}

// Workspace is a test's own workspace, called with an owner's key.
type Workspace struct {
	Caller
	ID uint64

	cluster *Cluster
}

// Workspace creates a workspace for the test.
func (c *Cluster) Workspace(t testing.TB) Workspace {
	t.Helper()
	id, client, err := c.NewWorkspace(t.Context(), testenv.Name())
	testenv.Must(t, err)
	return Workspace{Caller: client.For(t), ID: id, cluster: c}
}

// Create creates a link with the given fields and returns its code.
func (w Workspace) Create(fields JSON) string {
	w.t.Helper()
	var created struct{ Code string }
	w.Post("/api/v1/urls", fields).Want(http.StatusCreated).Decode(&created)
	return created.Code
}

// AddDomain adds a domain with the given fields, and proves it through DNS.
func (w Workspace) AddDomain(fields JSON) {
	w.t.Helper()
	var added link.Domain
	w.Post("/api/v1/domains", fields).Want(http.StatusCreated).Decode(&added)
	w.Prove(added)
}

// Prove puts a pending domain's proof in DNS, and has it verified.
func (w Workspace) Prove(pending link.Domain) {
	w.t.Helper()
	SetTXT(pending.Proof.Name, pending.Proof.Value)
	w.Post("/api/v1/domains/"+pending.Host+"/verify", nil).Want(http.StatusOK)
}

// Shorten creates a plain link and returns its code.
func (w Workspace) Shorten(destination string) string {
	w.t.Helper()
	return w.Create(JSON{"url": destination})
}

// Visit follows a short link one step, on the first redirector.
func (w Workspace) Visit(code string, headers ...string) Answer {
	w.t.Helper()
	res, err := w.cluster.Redirectors[0].Visit(w.t.Context(), code, headers...)
	testenv.Must(w.t, err)
	return Answer{Response: res, t: w.t}
}

// AwaitClicks waits until the link's statistics show exactly that many clicks.
func (w Workspace) AwaitClicks(code string, want int) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		answer := w.Get("/api/v1/urls/" + code + "/stats")
		if answer.Status != http.StatusOK || answer.JSON()["clicks"] != float64(want) {
			return fmt.Errorf("want %d clicks, got %s", want, answer)
		}
		return nil
	})
}
