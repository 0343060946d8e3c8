//go:build linux

package limits

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"hoplog/internal/command/accounts"
	"hoplog/internal/e2e/rig"
	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

// world is a workspace, and what a schema cannot say about legal requests. A new route needs an entry here only if it
// takes a value of a new kind, or a resource that no POST to its collection creates.
type world struct {
	*document
	t        *testing.T
	cluster  *rig.Cluster
	owner    rig.Workspace
	receiver string // of webhooks

	link, linkID, clickID, share string
	member                       person            // the caller of the present operation, if it needs a session
	unchanged                    map[string]string // resources that are only read, by collection and size
	spareLinks                   []string          // for batches
}

func newWorld(t *testing.T, c *rig.Cluster) *world {
	w := &world{t: t, cluster: c, owner: c.Workspace(t), unchanged: map[string]string{}}
	w.document = loadDocument(w.owner.Caller)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	t.Cleanup(receiver.Close)
	w.receiver = receiver.URL

	made := w.owner.Post(v1+"/urls", rig.JSON{"url": "example.com", "track_conversions": true}).Want(201).JSON()
	w.link, w.linkID = made["code"].(string), made["id"].(string)
	target, err := url.Parse(w.owner.Visit(w.link).Want(302).Location())
	testenv.Must(t, err)
	w.clickID = target.Query().Get("hoplog_id")
	w.owner.AwaitClicks(w.link, 1)
	w.share = tokenIn(w.owner.Post(v1+"/shares", rig.JSON{"name": "All"}).Want(201))
	return w
}

func tokenIn(answer rig.Answer) string {
	_, token, _ := strings.Cut(answer.JSON()["url"].(string), "#")
	return token
}

// createLinks makes n links that have the same fields, and returns their codes.
func createLinks(in rig.Workspace, n int, fields rig.JSON) (codes []string) {
	items := make([]rig.JSON, n)
	for i := range items {
		items[i] = fields
	}
	var made struct{ Items []struct{ Code string } }
	in.Post(v1+"/urls:batch", rig.JSON{"items": items}).Want(200).Decode(&made)
	for _, item := range made.Items {
		codes = append(codes, item.Code)
	}
	return codes
}

func (w *world) spareLink() (code string) {
	if len(w.spareLinks) == 0 {
		w.spareLinks = createLinks(w.owner, 1000, rig.JSON{"url": "example.com"})
	}
	code, w.spareLinks = w.spareLinks[0], w.spareLinks[1:]
	return code
}

// neededFields are required by an operation, though not by its schema.
var neededFields = map[string]string{"erase-clicks": "code", "save-utm-template": "source", "try-link": "code"}

var password = strings.Repeat("p", 256)

// known returns the value of a field or parameter that must be more than any text of some length. Nil leaves it out.
func (w *world) known(op *operation, place string, length int) (value any, ok bool) {
	name := place[strings.LastIndexByte(place, '.')+1:]
	if place == "body.items.patch.code" {
		return nil, true
	}
	padded := func(start, end string) string { return start + text(max(length-len(start+end), 20)) + end }
	switch op.ID + " " + name {
	case "create-webhook url", "edit-webhook url":
		return padded(w.receiver+"/", ""), true
	case "add-domain domain":
		return text(20) + ".test", true
	case "create-link code", "create-links code":
		return text(length), true
	case "put-link code", "edit-link code", "create-share code":
		return nil, true
	case "edit-links code", "delete-links code":
		return w.spareLink(), true
	case "erase-clicks code":
		return w.owner.Shorten("example.com"), true
	case "sign-in email":
		return w.member.email, true
	case "set-up token":
		return w.setupToken(), true
	case "join token", "preview-invitation token":
		return w.invite(), true
	}
	switch name {
	case "url", "fallback_url", "root_url", "not_found_url", "image":
		return padded("https://example.com/", ""), true
	case "email":
		return padded("", "@example.com"), true
	case "password", "current_password":
		if strings.HasSuffix(op.path, ":batch") {
			return nil, true // each edit would hash it anew
		}
		return password, true
	}
	value, ok = map[string]any{
		"code": w.link, "codes": text(30), "ids": w.linkID, "click_id": w.clickID, "Hoplog-Share": w.share,
		"workspace": fmt.Sprint(w.owner.ID), "by": "link", "events": "link.deleted", "utm_template": nil, "weight": 1,
		"devices": "tv", "os": "iOS", "countries": "DE", "languages": "de", "weekdays": "mon",
	}[name]
	if name == "workspace" && op.ID != "switch-workspace" {
		return nil, true
	}
	return value, ok
}

type person struct {
	rig.Caller
	id, email string
}

// stranger is a browser at an address of its own, since failed attempts are counted by address.
func (w *world) stranger() rig.Caller {
	client := w.cluster.Client("")
	client.Headers = []string{"X-Forwarded-For", fmt.Sprintf("2001:db8:%x:%x::1", rand.N(1<<16), rand.N(1<<16))}
	return client.For(w.t)
}

func (w *world) invite() string {
	return tokenIn(w.owner.Post(v1+"/invitations", rig.JSON{"role": "editor"}).Want(201))
}

// join returns a new member, who is signed in.
func (w *world) join(token string) person {
	p := person{Caller: w.stranger(), email: text(20) + "@example.com"}
	answer := p.Post(v1+"/join", rig.JSON{"token": token, "email": p.email, "password": password}).Want(200)
	cookie, _, _ := strings.Cut(answer.Header.Get("Set-Cookie"), ";")
	p.Headers, p.id = append(p.Headers, "Cookie", cookie), answer.JSON()["user"].(rig.JSON)["id"].(string)
	return p
}

// setupToken makes the server one that has no users yet.
func (w *world) setupToken() string {
	_, err := w.cluster.Pool.Exec(w.t.Context(), `DELETE FROM users`)
	testenv.Must(w.t, err)
	token, err := accounts.New(w.cluster.Pool).SetupToken(w.t.Context())
	testenv.Must(w.t, err)
	return token
}

// caller returns the credentials that an operation needs.
func (w *world) caller(op *operation) rig.Caller {
	switch op.Role {
	case "public":
		if op.ID == "sign-in" {
			w.member = w.join(w.invite())
		}
		return w.stranger()
	case "signed-in":
		if op.ID == "create-workspace" {
			return w.join(tokenIn(w.cluster.Admin.For(w.t).Post(v1+"/invitations", rig.JSON{"role": "owner"}))).Caller
		}
		return w.join(w.invite()).Caller
	case "operator":
		return w.cluster.Admin.For(w.t)
	}
	return w.owner.Caller
}

// address returns an operation's path, with a resource of a share of the largest size behind each parameter.
func (w *world) address(op *operation, share float64) string {
	var template, address string
	for segment := range strings.SplitSeq(op.path[1:], "/") {
		value := segment
		if name, isParameter := strings.CutPrefix(segment, "{"); isParameter {
			name, suffix, _ := strings.Cut(name, "}")
			key := fmt.Sprint(address, share)
			if op.method != http.MethodGet {
				value = w.resource(op, template, address, name, share) + suffix
			} else if value = w.unchanged[key]; value == "" {
				value = w.resource(op, template, address, name, share) + suffix
				w.unchanged[key] = value
			}
		}
		template, address = template+"/"+segment, address+"/"+value
	}
	return address
}

// resource creates a member of a collection, and returns the value that names it.
func (w *world) resource(op *operation, template, collection, name string, share float64) string {
	create := w.Paths[template]["post"]
	switch last := template[strings.LastIndexByte(template, '/')+1:]; {
	case op.method == http.MethodPut:
		return text(20)
	case last == "members" || last == "users":
		return w.join(w.invite()).id
	case last == "workspaces":
		return fmt.Sprint(w.cluster.Workspace(w.t).ID)
	case last == "domain-claims":
		return fmt.Sprint(w.owner.ID)
	case name == "domain":
		return w.claim()
	case last == "deliveries":
		return w.delivery(collection)
	case create == nil:
		put, id := w.Paths[template+"/{"+name+"}"]["put"], text(20)
		if put == nil {
			w.t.Fatalf("nothing creates the %s of %s: add a case to world.resource", name, op.path)
		}
		w.owner.Put(collection+"/"+id, w.legal(put, share)).Want(200)
		return id
	}
	answer := w.owner.Post(collection, w.legal(create, share))
	id, ok := answer.JSON()[name].(string)
	if !ok {
		w.t.Fatalf("no %s in %s", name, answer)
	}
	return id
}

// claim returns a domain that the workspace has asked for, whose proof is in DNS.
func (w *world) claim() string {
	var pending link.Domain
	w.owner.Post(v1+"/domains", rig.JSON{"domain": text(20) + ".test"}).Want(201).Decode(&pending)
	rig.SetTXT(pending.Proof.Name, pending.Proof.Value)
	return pending.Host
}

// delivery returns a delivery that has ended.
func (w *world) delivery(deliveries string) string {
	hook := strings.TrimSuffix(deliveries, "/deliveries")
	id := w.owner.Post(hook+"/test", nil).Want(202).JSON()["id"].(string)
	testenv.Eventually(w.t, func() error {
		if answer := w.owner.Get(hook); answer.JSON()["pending"] != 0.0 {
			return fmt.Errorf("the test event is not delivered: %s", answer)
		}
		return nil
	})
	return id
}
