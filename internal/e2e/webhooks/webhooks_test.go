package webhooks_test

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

const destination = "https://example.com/"

type deliveries struct {
	Items []struct {
		ID, Event, Status, Error string
		Attempts                 int
	}
	Next string
}

func TestEachChangeToALinkArrivesAsTheAPIShowedIt(t *testing.T) {
	c := shared(t)
	w, other := c.Workspace(t), c.Workspace(t)
	w.Shorten(destination + "before")
	r := subscribe(t, w, linkEvents...)
	other.Shorten(destination + "foreign")

	created := w.Post("/api/v1/urls", rig.JSON{
		"url": destination + "?a=1&b=<2>", "title": `Say "hi", Zoë \`, "tags": []string{"a", "b"}, "password": "open sesame",
		"max_clicks": 5, "expires_at": "2099-01-01T00:00:00Z", "rules": []rig.JSON{{"url": destination + "de", "countries": []string{"DE"}}},
	}).Want(201).JSON()
	path := "/api/v1/urls/" + created["code"].(string)
	w.Put(path, rig.JSON{"url": destination + "refused"}).Want(409)
	updated := w.Patch(path, rig.JSON{"url": destination + "new", "archived": true}).Want(200).JSON()
	w.Delete(path).Want(204)

	for event, want := range map[string]rig.JSON{"link.created": created, "link.updated": updated, "link.deleted": updated} {
		messages, _ := r.await(event, 1)
		if m := messages[0]; !reflect.DeepEqual(m.Data, want) || m.Workspace != fmt.Sprint(w.ID) || m.Timestamp.IsZero() {
			t.Errorf("got %s\nwant the link %v", m.body, want)
		}
	}
	var log deliveries
	if w.Get(r.path + "/deliveries").Want(200).Decode(&log); len(log.Items) != 3 {
		t.Errorf("the log is %+v", log)
	}
	var hashes int
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `SELECT count(*) FROM webhook_deliveries WHERE data LIKE '%argon2%'`).Scan(&hashes))
	if hashes > 0 {
		t.Error("a password's hash was copied")
	}
}

func TestALargeLinkIsStoredOnceForAllWebhooks(t *testing.T) {
	c := shared(t)
	w := c.Workspace(t)
	receivers := []*receiver{subscribe(t, w, "link.created"), subscribe(t, w, "link.created")}
	large := destination + testenv.Name() + strings.Repeat("x", 8000)
	created := w.Post("/api/v1/urls", rig.JSON{"url": large}).Want(201).JSON()
	for _, r := range receivers {
		if messages, _ := r.await("link.created", 1); !reflect.DeepEqual(messages[0].Data, created) {
			t.Errorf("got %.200s", messages[0].body)
		}
	}
	var copies int
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `
		SELECT count(*) FROM (SELECT data FROM webhook_deliveries UNION ALL SELECT data FROM webhook_payloads) AS stored
		WHERE strpos(data, $1) > 0`, large).Scan(&copies))
	if copies != 1 {
		t.Errorf("the link is stored %d times", copies)
	}
}

func TestAReceiverThatIsDownThroughARestartGetsEveryEvent(t *testing.T) {
	c := rig.New(t, options)
	w := c.Workspace(t)
	r := subscribe(t, w, "link.created", "link.updated", "link.deleted", "clicks.recorded", "conversions.recorded")
	r.down.Store(true)
	const rounds = 10
	act := func() {
		for range rounds {
			code := w.Create(rig.JSON{"url": destination, "track_conversions": true})
			w.Visit(code, "User-Agent", "WhatsApp/2.24").Want(302)
			target, err := url.Parse(w.Visit(code).Want(302).Location())
			testenv.Must(t, err)
			w.Post("/api/v1/conversions", rig.JSON{"click_id": target.Query().Get("hoplog_id"), "event": "sale"}).Want(201)
			w.Patch("/api/v1/urls/"+code, rig.JSON{"title": "Edited"}).Want(200)
			w.Delete("/api/v1/urls/" + w.Shorten(destination)).Want(204)
		}
	}
	act()
	testenv.Eventually(t, func() error {
		if hook := w.Get(r.path).Want(200).JSON(); hook["failing_since"] == nil {
			return fmt.Errorf("the webhook is %v", hook)
		}
		return nil
	})
	c.API.Kill()
	testenv.Must(t, c.API.Start(t.Context()))
	act()
	r.down.Store(false)

	for event, n := range map[string]int{
		"link.created": 4 * rounds, "link.updated": 2 * rounds, "link.deleted": 2 * rounds,
		"clicks.recorded": 2 * rounds, "conversions.recorded": 2 * rounds,
	} {
		_, items := r.await(event, n)
		ids := map[any]bool{}
		for _, item := range items {
			ids[item["id"]] = true
		}
		if len(ids) != n {
			t.Errorf("%s: %d different ids among %d", event, len(ids), n)
		}
	}
}

func TestAWebhookHearsOnlyWhatItAsksForWhileItIsEnabled(t *testing.T) {
	c := shared(t)
	w, other := c.Workspace(t), c.Workspace(t)
	early, foreign := w.Shorten(destination), other.Shorten(destination)
	r := subscribe(t, w, "link.created", "clicks.recorded")
	w.Patch(r.path, rig.JSON{"enabled": false}).Want(200)
	w.Post(r.path+"/test", nil).Want(409)
	w.Shorten(destination + "unheard")
	w.Visit(early).Want(302)
	w.AwaitClicks(early, 1)

	w.Patch(r.path, rig.JSON{"enabled": true}).Want(200)
	w.Patch("/api/v1/urls/"+early, rig.JSON{"title": "Unheard"}).Want(200)
	code := w.Shorten(destination)
	other.Visit(foreign).Want(302)
	w.Visit(code).Want(302)
	for _, event := range []string{"link.created", "clicks.recorded"} {
		if _, items := r.await(event, 1); items[0]["code"] != code {
			t.Errorf("%s is about %v", event, items[0])
		}
	}
	var log deliveries
	if w.Get(r.path + "/deliveries").Want(200).Decode(&log); len(log.Items) != 2 {
		t.Errorf("the log is %+v", log)
	}
}

func TestTheLogPagesShowsMessagesAndSendsThemAgain(t *testing.T) {
	w := shared(t).Workspace(t)
	r := subscribe(t, w, "link.created")
	items := make([]rig.JSON, 150)
	for i := range items {
		items[i] = rig.JSON{"url": fmt.Sprint(destination, i)}
	}
	w.Post("/api/v1/urls:batch", rig.JSON{"items": items}).Want(200)
	r.await("link.created", len(items))

	var first, rest deliveries
	testenv.Eventually(t, func() error {
		if hook := w.Get(r.path).Want(200).JSON(); hook["pending"] != 0.0 {
			return fmt.Errorf("the webhook is %v", hook)
		}
		return nil
	})
	w.Get(r.path + "/deliveries?status=delivered&limit=100").Want(200).Decode(&first)
	w.Get(r.path + "/deliveries?status=delivered&cursor=" + first.Next).Want(200).Decode(&rest)
	if len(first.Items) != 100 || len(rest.Items) != 50 || rest.Next != "" {
		t.Fatalf("the pages hold %d and %d, then %q", len(first.Items), len(rest.Items), rest.Next)
	}

	delivery := r.path + "/deliveries/" + rest.Items[0].ID
	shown := w.Get(delivery).Want(200).JSON()
	old := r.secret
	r.secret = w.Post(r.path+"/secret", nil).Want(200).JSON()["secret"].(string)
	r.mu.Lock()
	r.messages = nil
	r.mu.Unlock()
	w.Post(delivery+"/retry", nil).Want(202)
	again, _ := r.await("link.created", 1)
	if m := again[0]; m.header.Get("webhook-id") != shown["message_id"] || !reflect.DeepEqual(m.Data, shown["payload"].(rig.JSON)["data"]) {
		t.Errorf("the log showed %v, and %s was sent", shown, m.body)
	}
	if old == r.secret || !again[0].signedBy(old) {
		t.Error("just after a rotation, a message must be signed with two different secrets")
	}
	if list := w.Get("/api/v1/webhooks").Want(200); strings.Contains(string(list.Body), "whsec_") {
		t.Errorf("a secret is shown again in %s", list)
	}
	w.Post(r.path+"/test", nil).Want(202)
	r.await("webhook.test", 1)
}

func TestErasedClicksLeaveTheLog(t *testing.T) {
	w := shared(t).Workspace(t)
	r := subscribe(t, w, "clicks.recorded")
	erased, kept := w.Shorten(destination), w.Shorten(destination)
	for _, code := range []string{erased, kept} {
		w.Visit(code + "?utm_source=a%00b").Want(302)
	}
	r.await("clicks.recorded", 2)
	erasure := fmt.Sprint("/api/v1/erasures/", w.Post("/api/v1/erasures", rig.JSON{"code": erased}).JSON()["id"])
	testenv.Eventually(t, func() error {
		if state := w.Get(erasure).Want(200).JSON(); state["done_at"] == nil {
			return fmt.Errorf("the erasure is %v", state)
		}
		return nil
	})
	var log deliveries
	var payloads []byte
	w.Get(r.path + "/deliveries").Want(200).Decode(&log)
	for _, delivery := range log.Items {
		payloads = append(payloads, w.Get(r.path+"/deliveries/"+delivery.ID).Want(200).Body...)
	}
	if strings.Contains(string(payloads), erased) || !strings.Contains(string(payloads), kept) {
		t.Errorf("want %s and not %s in %s", kept, erased, payloads)
	}
}

func TestBadSettingsNameTheirField(t *testing.T) {
	w := shared(t).Workspace(t)
	r := subscribe(t, w, "link.created")
	for _, c := range []struct {
		field string
		value any
	}{
		{"url", ""}, {"url", "ftp://127.0.0.1/"}, {"url", "http://user:secret@127.0.0.1/"},
		{"events", []string{}}, {"events", []string{"link.clicked"}}, {"description", strings.Repeat("x", 201)},
	} {
		if problem := w.Patch(r.path, rig.JSON{c.field: c.value}).Want(422).JSON(); problem["field"] != c.field {
			t.Errorf("%v: got %v", c, problem)
		}
	}
}
