package dashboard_test

import (
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

func TestTheEditorKeepsARefusedFormAndSavesEveryFeature(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	w.Create(rig.JSON{"url": site, "code": "taken"})
	w.Put("/api/v1/utm-templates/Letter", rig.JSON{"source": "letter", "medium": "email"}).Want(http.StatusOK)

	p.click("New link")
	p.fill("Destination", site+"/a")
	p.fill("Short link", "taken")
	p.fill("Title", "Everything")
	p.click("UTM parameters", "Template: Use a template", "Letter", "Schedule and limit")
	p.fill("Most clicks", "500")
	p.click("Targeting rules", "Add a rule", "iOS")
	p.fill("Send to", "javascript:alert(1)")
	p.fill("Countries", "Germany")
	p.click("Targeting rules", "Social preview")
	p.fill("Preview title", "Look at this")
	p.see(".social", "Look at this")

	// The fault is in a folded section, which opens to show it.
	p.expectRefusal(http.StatusUnprocessableEntity, "/api/v1/urls")
	p.expectRefusal(http.StatusConflict, "/api/v1/urls")
	p.click("Create link")
	p.see(".problem", "not allowed")
	if got := p.input("Send to"); !got.Invalid || !got.Focused || got.Value != "javascript:alert(1)" {
		t.Errorf("the refused rule is %+v, want it kept, marked and in focus", got)
	}
	p.fill("Send to", site+"/ios")
	p.click("A/B test", "Add a variant")
	p.fill("Send to", site+"/b")
	p.click("Create link")
	p.see(".field:has([name=code]) .problem", "taken")
	p.audit("editor")
	p.fill("Short link", "every")
	p.click("All links")
	p.see("dialog", "Leave without saving?")
	p.click("Cancel")
	p.seeNo("body", "Leave without saving?")
	eval[bool](p, "history.back(), true")
	p.see("dialog", "Leave without saving?")
	p.click("Cancel")
	p.click("Create link")
	p.see(".link", "Everything")

	want := rig.JSON{
		"title": "Everything", "max_clicks": 500.0, "preview": rig.JSON{"title": "Look at this"},
		"utm":      rig.JSON{"source": "letter", "medium": "email"},
		"rules":    []any{rig.JSON{"name": "rule 1", "url": site + "/ios", "os": []any{"iOS"}, "countries": []any{"DE"}}},
		"variants": []any{rig.JSON{"name": "A", "url": site + "/a", "weight": 50.0}, rig.JSON{"name": "B", "url": site + "/b", "weight": 50.0}},
	}
	wantFields(t, w, "every", want)

	// A save changes only what was edited, and keeps what a colleague has saved meanwhile.
	p.open("/app/links/edit?code=every")
	w.Patch("/api/v1/urls/every", rig.JSON{"title": "Theirs"}).Want(http.StatusOK)
	p.click("Schedule and limit")
	p.fill("Most clicks", "")
	p.expectRefusal(http.StatusPreconditionFailed, "/api/v1/urls/every")
	p.click("Save")
	p.see(".link", "Theirs")
	want["title"], want["max_clicks"] = "Theirs", nil
	wantFields(t, w, "every", want)
}

func wantFields(t *testing.T, w rig.Workspace, code string, want rig.JSON) {
	t.Helper()
	got := w.Get("/api/v1/urls/" + code).Want(http.StatusOK).JSON()
	for field, value := range want {
		if !reflect.DeepEqual(got[field], value) {
			t.Errorf("%s is %v, want %v", field, got[field], value)
		}
	}
}

func TestLinksAreFoundAndChangedInBulk(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	for _, fruit := range []string{"apple", "banana", "cherry"} {
		w.Create(rig.JSON{"url": site, "code": fruit, "title": fruit + " offer"})
	}
	w.Visit("apple")
	w.AwaitClicks("apple", 1)
	host := strings.TrimPrefix(p.base, "http://")

	p.open("/app/links")
	p.see(".link:first-child", "cherry")
	p.click("Order: Newest", "Most clicks")
	p.see(".link:first-child", "apple")

	p.click("Select "+host+"/apple", "Select "+host+"/banana", "Tag")
	p.fill("Add tags", "fresh")
	p.click("Apply")
	p.see("#toasts", "2 links tagged")
	p.click("Tag: All tags", "fresh")
	p.seeNo(".link", "cherry")

	p.click("Select "+host+"/banana", "Archive")
	p.seeNo(".link", "banana")
	p.click("Undo")
	p.see(".link", "banana")
	p.click("Select "+host+"/banana", "Delete", "Delete")
	p.see("#toasts", "1 link deleted")
	w.Visit("banana").Want(http.StatusNotFound)

	p.fill("Search links", "durian")
	p.see("main", "No links match")
	p.click("Clear the filters")
	p.see(".link", "cherry")
}

func TestTheKeyboardAloneIsEnough(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)

	p.shortcut("c")
	p.see("h1", "New link")
	p.press(site + kb.Tab + "typed" + kb.Enter)
	p.see(".link", "typed")
	w.Visit("typed").WantRedirect(site + "/")
	w.AwaitClicks("typed", 1)

	p.shortcut("a")
	p.see(".figure", "Clicks 1")
	p.shortcut("p")
	p.see(".menu :focus", "Last 30 days")
	p.press(kb.ArrowUp + kb.Enter)
	p.see(".toolbar :focus", "Last 7 days")
	for range 12 {
		if p.press(kb.Tab); eval[bool](p, "document.activeElement.matches('.plot')") {
			break
		}
	}
	p.see(".tip .now strong", "1")
	p.press(kb.ArrowLeft)
	p.see(".tip .now strong", "0")

	p.shortcut("r")
	p.see(".feed li", "typed")
	w.Visit("typed", "Referer", "https://just-now.example/")
	p.see(".feed li:first-child", "just-now.example")
	p.see(".figure", "Clicks 2")
}

func TestAnImportIsTriedBeforeItIsSaved(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site, file := landingSite(t), filepath.Join(t.TempDir(), "old.csv")
	testenv.Must(t, os.WriteFile(file, []byte("Code,Long URL\nold-1,"+site+"/1\nold-2,javascript:1\nold-3,"+site+"/3\n"), 0o600))

	p.click("Import links")
	p.see("main", "Choose a file")
	testenv.Must(t, p.Do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{file})))
	p.see(".tally", "New links 2 Already here 0 Rows rejected 1")
	p.see("tbody tr", "3 url")
	p.audit("import")
	w.Visit("old-1").Want(http.StatusNotFound)

	p.click("Import 2 links")
	p.see(".tally", "Links created 2")
	w.Visit("old-3").WantRedirect(site + "/3")
	if export := p.download("CSV"); !strings.Contains(export, "old-1") || !strings.Contains(export, "old-3") {
		t.Errorf("the export lacks the imported links:\n%s", export)
	}

	eval[bool](p, `{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File(["Code,URL\nold-1,`+site+`/1\nold-4,`+site+`/4"], "more.csv"));
		!document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}));
	}`)
	p.see(".tally", "New links 1 Already here 1")
}
