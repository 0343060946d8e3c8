package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
)

func TestAVariantWinsByItsVisitorsAndOnEnoughEvidence(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	code := w.Create(rig.JSON{
		"url": site, "track_conversions": true,
		"rules": []rig.JSON{{"name": "German", "url": site + "/de", "languages": []string{"de"}}},
		"variants": []rig.JSON{
			{"name": "Old", "url": site + "/old", "weight": 1}, {"name": "New", "url": site + "/new", "weight": 1},
		},
	})
	// The split is random, so visitors come until each variant has 80.
	clicks, visitors := map[string][]string{}, map[string][]int{}
	for visitor := 0; len(clicks["/old"]) < 80 || len(clicks["/new"]) < 80; visitor++ {
		path, id := land(t, w, code, visitor)
		clicks[path], visitors[path] = append(clicks[path], id), append(visitors[path], visitor)
	}
	// On Old, six visitors buy once. On New, five come back and buy six times each. The rule converts everyone.
	for _, id := range clicks["/old"][:6] {
		sell(w, id, 1)
	}
	for _, visitor := range visitors["/new"][:5] {
		for range 6 {
			_, id := land(t, w, code, visitor)
			sell(w, id, 1)
		}
	}
	for visitor := range 10 {
		_, id := land(t, w, code, 1000+visitor, "Accept-Language", "de")
		sell(w, id, 1)
	}
	awaitFigure(t, w, code, "conversions", 46)
	awaitFigure(t, w, code, "converting_visitors", 21)

	p.open("/app/analytics?code=" + code)
	p.see("main", "Too close to call")
	p.seeNo("main", "Winning")
	p.see("tr", "German Not in the test 10")

	// Now all of Old's visitors have bought.
	for _, id := range clicks["/old"][6:] {
		sell(w, id, 1)
	}
	awaitFigure(t, w, code, "conversions", 40+len(clicks["/old"]))
	p.click("Refresh")
	p.see("tr", "Old Winning")
	p.see("tr", "100% (9")
	p.see("main", "Old converts more of its visitors than New, at 95% confidence")
	p.audit("an A/B test")

	reader := newPerson(t)
	for _, conversions := range []bool{true, false} {
		terms := rig.JSON{"name": "Test", "code": code, "conversions": conversions}
		address := w.Post("/api/v1/shares", terms).Want(http.StatusCreated).JSON()["url"].(string)
		reader.open(address)
		reader.see("table", "Old")
		await[bool](reader, "shows", "main", "Winning", conversions)
		await[bool](reader, "shows", "main", "Converted", conversions)

		_, token, _ := strings.Cut(address, "#")
		var top struct{ Experiment *struct{ Winner string } }
		w.Get("/api/v1/shared/stats/breakdown?by=variant&visitors=true&limit=1", "Hoplog-Share", token).
			Want(http.StatusOK).Decode(&top)
		if (top.Experiment != nil) != conversions || conversions && top.Experiment.Winner != "Old" {
			t.Errorf("with conversions %v and only the first row, the API gives %+v", conversions, top.Experiment)
		}
	}
}
