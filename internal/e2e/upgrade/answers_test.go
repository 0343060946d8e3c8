package upgrade

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// moving are the fields that differ between two readings of the same data.
var moving = []string{"as_of", "from", "to", "last_used_at"}

// read returns what the API says of the world, by request.
func (w *world) read(s *rig.Service, day time.Time) map[string]any {
	answers := map[string]any{}
	get := func(caller rig.Caller, path string, headers ...string) {
		answers[fmt.Sprint(path, " with ", len(headers)/2, " header")] = caller.Get(v1+path, headers...).Want(http.StatusOK).JSON()
	}
	api, anyone := w.api(s), (&rig.Client{URL: s.URL}).For(w.t)
	for _, path := range []string{
		"/me", "/members", "/invitations", "/keys", "/shares", "/domains", "/utm-templates", "/tags",
		"/urls", "/urls?archived=true", "/urls?q=renamed", "/urls?tag=spring", "/urls/BEFORE/history",
	} {
		get(api, path)
	}
	period := "?from=" + day.AddDate(0, 0, -2).Format(time.DateOnly) + "&to=" + day.AddDate(0, 0, 2).Format(time.DateOnly)
	get(api, "/stats"+period)
	get(api, "/stats/timeseries"+period+"&tz=Asia/Kathmandu")
	const dimensions = "link tag domain event country device browser os referrer channel language variant bot utm_campaign"
	for by := range strings.FieldsSeq(dimensions) {
		get(api, "/stats/breakdown"+period+"&traffic=all&by="+by)
	}
	get(anyone, "/me", "Cookie", w.cookie)
	get(anyone, "/shared/stats"+period, "Hoplog-Share", w.share)
	answers["the invitation"] = anyone.Post(v1+"/join:preview", rig.JSON{"token": w.invite}).Want(http.StatusOK).JSON()
	answers["a retry"] = api.Post(v1+"/urls", rig.JSON{"url": "example.com/retried"}, "Idempotency-Key", "retried").Want(http.StatusCreated).JSON()
	return answers
}

// follow returns where visits lead, by request. It leaves the links "plain" and "shop" alone, whose clicks are counted.
func (w *world) follow(s *rig.Service) map[string]any {
	answers := map[string]any{}
	visitor := s.Visitor().For(w.t)
	note := func(request any, answer rig.Answer) {
		answers[fmt.Sprint(request)] = fmt.Sprint(answer.Status, " ", answer.Location())
	}
	visits := [][]string{
		{"/once"}, {"/off"}, {"/over"}, {"/locked"}, {"/tagged?x=1"}, {"/Before."}, {"/after"}, {"/deleted"}, {"/v1"}, {"/v1."},
		{"/routed", "User-Agent", iPhone}, {"/routed", "Accept-Language", "de-AT"},
		{"/", "Host", "go.example.test"}, {"/branded", "Host", "go.example.test"}, {"/missing", "Host", "go.example.test"},
	}
	for i := range 8 { // each visitor keeps their variant
		visits = append(visits, []string{"/routed", "X-Forwarded-For", fmt.Sprint("9.9.9.", i)})
	}
	for _, visit := range visits {
		note(visit, visitor.Get(visit[0], visit[1:]...))
	}
	note("the password", visitor.Post("/locked", "password="+password, "Content-Type", "application/x-www-form-urlencoded"))
	return answers
}

// wantSame fails unless an answer of today has all that the release's had. It may have more fields.
func (w *world) wantSame(path string, was, is any) {
	w.t.Helper()
	switch was := was.(type) {
	case map[string]any:
		object, _ := is.(map[string]any)
		for name, value := range was {
			if !slices.Contains(moving, name) {
				w.wantSame(path+"."+name, value, object[name])
			}
		}
	case []any:
		list, _ := is.([]any)
		if len(list) != len(was) {
			w.t.Errorf("%s was\n%v\nand is\n%v", path, was, is)
			return
		}
		for i := range was {
			w.wantSame(fmt.Sprintf("%s[%d]", path, i), was[i], list[i])
		}
	default:
		if was != is {
			w.t.Errorf("%s was %v and is %v", path, was, is)
		}
	}
}

// wantWaitingMessages lets the receiver accept the webhook's messages, and waits for some that the release has queued.
func (w *world) wantWaitingMessages(c *rig.Cluster) {
	w.t.Helper()
	w.receiver.Lock()
	w.receiver.open = true
	w.receiver.Unlock()
	testenv.Eventually(w.t, func() error {
		// Skip the pauses between attempts, and the turn of a sender that was killed.
		_, err := c.Pool.Exec(w.t.Context(), `
			UPDATE webhook_deliveries SET next_attempt_at = now() WHERE next_attempt_at > now();
			UPDATE webhooks SET busy_until = now()`)
		w.receiver.Lock()
		defer w.receiver.Unlock()
		for _, part := range []string{"Grüße", `"Renamed"`, "link.deleted", "t.co", "12.5"} {
			if err == nil && !strings.Contains(w.receiver.bodies, part) {
				err = fmt.Errorf("no message with %s has come: %s", part, w.api(c.API).Get(v1+w.webhook))
			}
		}
		return err
	})
}
