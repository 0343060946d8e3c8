package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// misaligned names each column of the list whose cells do not line up, and each pair of cells that overlap.
const misaligned = `{
	const rows = [...document.querySelectorAll(".link")], faults = [];
	const columns =
		{".pick": "left", ".link-text": "left", ".made": "right", ".activity": "right", ".menu-anchor": "left"};
	for (const [cell, edge] of Object.entries(columns)) {
		const edges = new Set(rows.map((row) => Math.round(row.querySelector(cell).getBoundingClientRect()[edge])));
		if (edges.size !== 1) faults.push(cell + " has its " + edge + " edge at " + [...edges]);
	}
	for (const row of rows) {
		const parts = ".pick, .short, .badge, .feature, .tag, .made, .activity > *, .button";
		const boxes = [...row.querySelectorAll(parts)].map((part) => [part, part.getBoundingClientRect()]);
		for (const [i, [one, a]] of boxes.entries()) {
			for (const [other, b] of boxes.slice(i + 1)) {
				const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
				const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
				if (across > 1 && down > 1)
					faults.push(one.outerHTML.slice(0, 60) + " overlaps " + other.outerHTML.slice(0, 60));
			}
		}
	}
	faults
}`

func TestTheListLinesUpAndNothingCoversOrOverflows(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site, long := landingSite(t), strings.Repeat("W", 100)
	w.Create(rig.JSON{"url": site, "code": "bare"})
	w.Create(rig.JSON{"url": site, "title": "Tagged", "tags": []string{"one"}})
	w.Create(rig.JSON{
		"url": site + "/" + long, "code": long[:30], "title": long, "tags": []string{long, long[1:], long[2:], "four"},
		"max_clicks": 250000, "password": "secret", "utm": rig.JSON{"campaign": long + long},
		"preview": rig.JSON{"title": long, "description": long},
	})
	p.open("/app/links")
	p.see(".link", "Tagged")

	for _, width := range []int64{375, 800, 1280} {
		testenv.Must(t, p.Do(chromedp.EmulateViewport(width, 900)))
		for _, fault := range eval[[]string](p, misaligned) {
			t.Errorf("at %d px, %s", width, fault)
		}
		// The toast is compared with the bar that the next selection brings up.
		bare := "Select " + strings.TrimPrefix(p.base, "http://") + "/bare"
		p.click(bare, "Archive")
		p.seeNo(".link", "/bare")
		p.click("Select " + strings.TrimPrefix(p.base, "http://") + "/" + long[:30])
		if gap := eval[float64](p, `document.querySelector(".bulk").getBoundingClientRect().top -
			document.getElementById("toasts").getBoundingClientRect().bottom`); gap < 0 {
			t.Errorf("at %d px, the toast reaches %v px into the bar of actions", width, -gap)
		}
		p.click("Undo")
		p.see(".link", "/bare")
	}

	p.editing(long[:30])
	p.see(".route", "utm_campaign")
	p.audit("an editor with long values")

	w.Put("/api/v1/utm-templates/"+long, rig.JSON{"source": long + long}).Want(http.StatusOK)
	p.open("/app/settings/utm")
	p.see("table", long)
	p.audit("a template with long values")
	testenv.Must(t, p.Do(chromedp.EmulateViewport(375, 900)))
	if gap := eval[float64](p, `document.querySelector("td.actions").getBoundingClientRect().left -
		document.querySelector("td strong").getBoundingClientRect().right`); gap < 0 {
		t.Errorf("on a phone, a template's name runs %v px under its buttons", -gap)
	}
}

func TestAFailedQRCodeOrCopyIsReported(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	w.Create(rig.JSON{"url": site, "code": "poster"})
	p.block("/api/v1/qr*")

	p.editing("poster")
	p.see(".qr", "could not be loaded")
	p.click("SVG")
	p.see("dialog", "The download failed")
	p.block()
	picture := p.download("Try again")
	if !strings.Contains(picture, "<svg") || !strings.Contains(p.lastFile, "poster") {
		t.Errorf("%s holds %.100s", p.lastFile, picture)
	}
	p.click("Try again")
	p.seeNo(".qr", "could not be loaded")

	p.click("All links")
	eval[bool](p, `navigator.clipboard.writeText = () => Promise.reject(new Error("denied")), true`)
	p.fill("Long link", site)
	p.click("Shorten")
	p.see("#toasts", "did not allow copying")
}
