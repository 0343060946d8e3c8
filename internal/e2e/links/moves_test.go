package links_test

import (
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestMovingTheBaseURLKeepsEveryPrintedLink(t *testing.T) {
	c := rig.New(t, rig.Options{Env: []string{"HOPLOG_BASE_URL=https://first.test"}})
	moveTo := func(host string) error {
		_ = c.API.Stop() // it has ended already if the last move was refused
		c.API.Env = []string{"HOPLOG_BASE_URL=https://" + host}
		return c.API.Start(t.Context())
	}
	a, b, operator := c.Workspace(t), c.Workspace(t), c.Admin.For(t)
	a.Create(rig.JSON{"url": "example.com/a", "code": "menu"})

	b.AddDomain(rig.JSON{"domain": "second.test", "not_found_url": "example.com/b-lost"})
	hidden := b.Post(urls, rig.JSON{"url": "example.com/b", "code": "MENU", "domain": "second.test"}).Want(201).JSON()["id"]
	b.Create(rig.JSON{"url": "example.com/b-own", "code": "own", "domain": "second.test"})
	b.Create(rig.JSON{"url": "example.com/b-gone", "code": "gone", "domain": "second.test"})
	b.Delete(urls + "/gone?domain=second.test").Want(204)
	b.Visit("own", "Host", "second.test").WantRedirect("https://example.com/b-own")

	operator.Post(domains, rig.JSON{"domain": "third.test"}).Want(201)
	operator.Post(urls, rig.JSON{"url": "example.com/dinner", "code": "menu", "domain": "third.test"}).Want(201)

	// Onto another workspace's domain, the main host wins.
	testenv.Must(t, moveTo("second.test"))
	for _, host := range []string{"first.test", "second.test"} {
		a.Visit("menu", "Host", host).WantRedirect("https://example.com/a")
		a.Visit(a.Shorten("example.com/new"), "Host", host).WantRedirect("https://example.com/new")
		a.Visit("missing", "Host", host).Want(404)
	}
	b.Visit("own", "Host", "second.test").WantRedirect("https://example.com/b-own")
	b.Get(urls + "/own?domain=second.test").Want(200)
	b.AwaitClicks("own", 2)
	refused(t, a.Post(urls, rig.JSON{"url": "example.com", "code": "gone"}), 409, "code")

	renamed := b.Get(urls + "/" + listed(b, "")[1]).Want(200).JSON()
	same(t, "the link that lost its code", renamed["id"], hidden)
	b.Visit(renamed["code"].(string)).WantRedirect("https://example.com/b")
	same(t, "domains", b.Get(domains).JSON()["items"], "[]")

	// A former name stays the main host's.
	refused(t, operator.Post(domains, rig.JSON{"domain": "first.test"}), 409, "domain")
	refused(t, a.Post(urls, rig.JSON{"url": "https://first.test/loop", "code": "loop"}), 422, "url")
	a.Get(urls + "/menu?domain=first.test").Want(200)
	a.Visit("app/join?x", "Host", "first.test").WantRedirect("https://second.test/app/join?x")

	// Onto the operator's own domain, no printed code changes hands.
	if err := moveTo("third.test"); err == nil || !strings.Contains(err.Error(), "such as menu") {
		t.Fatalf("want a refusal that names the code, got %v", err)
	}
	testenv.Must(t, moveTo("second.test"))
	a.Visit("menu", "Host", "third.test").WantRedirect("https://example.com/dinner")
	operator.Patch(urls+"/menu?domain=third.test", rig.JSON{"codes": []string{"dinner"}}).Want(200)

	testenv.Must(t, moveTo("third.test"))
	a.Visit("dinner").WantRedirect("https://example.com/dinner")
	for _, host := range []string{"first.test", "second.test"} {
		a.Visit("menu", "Host", host).WantRedirect("https://example.com/a")
	}
}

// The services of a large installation get a new base URL one after the other.
func TestARedirectorThatMovesBeforeTheAPIServesBothSetsOfLinks(t *testing.T) {
	c := rig.Full(t)
	a, b, name, shared, own := c.Workspace(t), c.Workspace(t), unique("next")+".test", unique("shared"), unique("own")
	b.AddDomain(rig.JSON{"domain": name, "not_found_url": "example.com/b-lost"})
	a.Create(rig.JSON{"url": "example.com/a", "code": shared})
	b.Create(rig.JSON{"url": "example.com/b", "code": shared, "domain": name})
	b.Create(rig.JSON{"url": "example.com/b", "code": own, "domain": name})

	moved, err := c.NewService(unique("moved"), "redirector", "HOPLOG_BASE_URL=https://"+name)
	testenv.Must(t, err)
	testenv.Must(t, moved.Start(t.Context()))
	defer moved.Stop() //nolint:errcheck // the cluster reports a crash
	visitor := moved.Visitor().For(t)
	visitor.Get("/" + shared).WantRedirect("https://example.com/a")
	visitor.Get("/" + own).WantRedirect("https://example.com/b")
	visitor.Get("/missing").Want(404)
}
