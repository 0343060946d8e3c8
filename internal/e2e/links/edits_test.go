package links_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
)

func TestAResetCapLetsPeopleThroughOnEveryRedirector(t *testing.T) {
	t.Parallel()
	rig.Both(t, func(t *testing.T, c *rig.Cluster) {
		const destination = "https://example.com/tickets"
		w := c.Workspace(t)
		code := w.Create(rig.JSON{"url": destination, "max_clicks": 2})
		path := "/api/v1/urls/" + code
		unspent := w.Post(path+"/reset-cap", nil).Want(http.StatusOK).JSON()

		for round := range 2 {
			for i := range 2 {
				c.Redirectors[i%len(c.Redirectors)].Visitor().For(t).Get("/" + code).WantRedirect(destination)
			}
			for _, redirector := range c.Redirectors {
				redirector.Visitor().For(t).Get("/" + code).Want(http.StatusGone)
			}
			if got := w.Get(path).JSON(); got["cap_spent"] != 2.0 || got["version"] != float64(1+round) {
				t.Fatalf("round %d: the spent link is %v", round, got)
			}
			if got := w.Post(path+"/reset-cap", nil).Want(http.StatusOK).JSON(); got["cap_spent"] != 0.0 {
				t.Fatalf("round %d: the reset link is %v", round, got)
			}
		}
		w.Post(path+"/reset-cap", nil, "If-Match", unspent["etag"].(string)).Want(http.StatusPreconditionFailed)
		history := w.Get(path + "/history")
		if strings.Count(string(history.Body), `"cap_spent":{"from":2,"to":0}`) != 2 {
			t.Errorf("the history lacks the two resets: %s", history)
		}
	})
}

func TestARepeatedEditChangesNothingMore(t *testing.T) {
	t.Parallel()
	w := rig.Up(t).Workspace(t)
	path := "/api/v1/urls/" + w.Shorten("https://example.com/")
	headers := []string{"If-Match", w.Get(path).JSON()["etag"].(string), "Idempotency-Key", "edit-1"}

	w.Patch(path, rig.JSON{"title": "Mine"}, headers...).Want(http.StatusOK)
	w.Patch(path, rig.JSON{"title": "Theirs"}).Want(http.StatusOK)
	got := w.Patch(path, rig.JSON{"title": "Mine"}, headers...).Want(http.StatusOK).JSON()
	if got["title"] != "Theirs" {
		t.Errorf("the repeat gave %v, want the link as it is now", got)
	}
	w.Patch(path, rig.JSON{"title": "Other"}, headers...).Want(http.StatusUnprocessableEntity)
}

func TestLinksAreListedByIDAcrossPages(t *testing.T) {
	t.Parallel()
	w := rig.Up(t).Workspace(t)
	rules := make([]rig.JSON, 50)
	for i := range rules {
		rules[i] = rig.JSON{"url": "https://example.com/" + strings.Repeat("x", 4000), "os": []string{"iOS"}}
	}
	var ids []string
	for range 14 {
		made := w.Post("/api/v1/urls", rig.JSON{"url": "https://example.com/", "rules": rules}).Want(http.StatusCreated)
		ids = append(ids, made.JSON()["id"].(string))
	}

	var got []string
	pages := 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		var page struct {
			Items []struct{ ID string }
			Next  string
		}
		w.Get("/api/v1/urls?ids=1," + strings.Join(ids, ",") + "&cursor=" + cursor).Want(http.StatusOK).Decode(&page)
		for _, item := range page.Items {
			got = append(got, item.ID)
		}
		cursor = page.Next
	}
	if fmt.Sprint(got) != fmt.Sprint(ids) || pages < 2 {
		t.Errorf("got %v in %d pages, want %v in several", got, pages, ids)
	}
	w.Get("/api/v1/urls?ids=18446744073709551615").Want(http.StatusUnprocessableEntity)
}
