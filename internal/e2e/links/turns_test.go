package links_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// statuses returns those of a batch's items.
func statuses(answer rig.Answer) (all []int) {
	var batch struct{ Items []struct{ Status int } }
	answer.Want(200).Decode(&batch)
	for _, item := range batch.Items {
		all = append(all, item.Status)
	}
	return all
}

// transactions returns how many have written the workspace's links.
func transactions(t *testing.T, c *rig.Cluster, w rig.Workspace) (n int) {
	t.Helper()
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `
		SELECT count(*) FROM changes WHERE link_ids && ARRAY(SELECT id FROM links WHERE workspace_id = $1)`, w.ID).Scan(&n))
	return n
}

func TestABatchOnALargeLinkLetsGoOfTheLockAfterEachEditAndBoundsItsAnswer(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	rule := rig.JSON{"url": "https://example.com/" + strings.Repeat("x", 8000), "devices": []string{"tv"}}
	code := w.Create(rig.JSON{"url": "https://example.com/", "rules": slices.Repeat([]rig.JSON{rule}, 100)})
	var items []rig.JSON
	for i := range 1000 {
		items = append(items, rig.JSON{"code": code, "patch": rig.JSON{"title": fmt.Sprint(i)}})
	}
	got := statuses(w.Patch(urls+":batch", rig.JSON{"items": items}))
	done := slices.Index(got, http.StatusRequestEntityTooLarge)
	if done < 5 || done > 40 || len(slices.Compact(slices.Clone(got))) != 2 {
		t.Fatalf("want some edits, and then only refusals: %v", slices.Compact(got))
	}
	same(t, "title", w.Get(urls + "/" + code).JSON()["title"], done-1)
	same(t, "transactions", transactions(t, c, w), 1+done)
}

func TestABatchThatSpansTransactionsIsAppliedWholeAndInOrder(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	var creates, edits []rig.JSON
	for i := range 500 {
		code := unique("span")
		creates = append(creates, rig.JSON{"code": code, "url": "https://example.com/" + strings.Repeat("x", 1000)})
		edits = append(edits, rig.JSON{"code": code, "patch": rig.JSON{"code": code + "-b"}},
			rig.JSON{"code": code + "-b", "patch": rig.JSON{"title": fmt.Sprint(i)}})
	}
	for range 2 {
		same(t, "creates", slices.Compact(statuses(w.Post(urls+":batch", rig.JSON{"items": creates}, "Idempotency-Key", "k"))), "[201]")
	}
	if n := transactions(t, c, w); n < 2 || n > 100 {
		t.Fatalf("the creates took %d transactions", n)
	}
	same(t, "edits", slices.Compact(statuses(w.Patch(urls+":batch", rig.JSON{"items": edits}))), "[200]")
	last := creates[499]["code"].(string)
	same(t, "title", w.Get(urls + "/" + last).JSON()["title"], 499)
	w.Visit(last + "-b").Want(302)
}

func TestABatchHashesEachPasswordOnceAndRefusesTooMany(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	batch := func(passwords int) rig.JSON {
		var items []rig.JSON
		for i := range 1000 {
			items = append(items, rig.JSON{"url": "https://example.com/", "password": fmt.Sprint("secret ", i%passwords)})
		}
		return rig.JSON{"items": items}
	}
	refused(t, w.Post(urls+":batch", batch(101)), 422, "items")
	same(t, "links", listed(w, ""), "[]")

	same(t, "creates", slices.Compact(statuses(w.Post(urls+":batch", batch(2)))), "[201]")
	var hashes int
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `SELECT count(DISTINCT password_hash) FROM links WHERE workspace_id = $1`, w.ID).Scan(&hashes))
	same(t, "hashes", hashes, 2)
	w.Visit(listed(w, "")[0]).Want(200)
}

func TestDeletingALinkDeletesItsHistory(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	path := urls + "/" + w.Shorten("https://example.com/")
	id := w.Patch(path, rig.JSON{"title": "Edited"}).Want(200).JSON()["id"]
	w.Delete(path).Want(204)
	var edits int
	testenv.Must(t, c.Pool.QueryRow(t.Context(), `SELECT count(*) FROM link_edits WHERE link_id::text = $1`, id).Scan(&edits))
	same(t, "edits", edits, 0)
}
