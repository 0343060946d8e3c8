package dashboard_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"hoplog/internal/e2e/rig"
)

// keyIn types into an input key by key, as dates and times need.
func (p *person) keyIn(label, keys string) {
	p.t.Helper()
	await[bool](p, "select", label)
	p.press(keys)
}

// setValue gives an input a whole value, as picking from its calendar does.
func (p *person) setValue(label, value string) {
	p.t.Helper()
	await[bool](p, "select", label)
	eval[bool](p, fmt.Sprintf(`document.activeElement.value = %q,
		document.activeElement.dispatchEvent(new Event("input", {bubbles: true}))`, value))
}

func TestALinkIsNeverLeftOpenByAccident(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	w.Create(rig.JSON{"url": landingSite(t), "code": "locked", "password": "open sesame"})

	p.editing("locked")
	p.click("Password", "Remove the password")
	p.fill("New password", "another")
	p.click("Save")
	p.see(".problem", "not both")
	wantFields(t, w, "locked", rig.JSON{"has_password": true, "version": 1.0})

	for _, locked := range []bool{true, false} {
		code := fmt.Sprint("copy-", locked)
		p.open("/app/links")
		p.click("Actions for "+strings.TrimPrefix(p.base, "http://")+"/locked", "Duplicate")
		p.see(".notice", "password cannot be copied")
		p.fill("Short link", code)
		p.click("Create link")
		p.see(".problem", "Type a password")
		if locked {
			p.fill("Password", "its own")
		} else {
			p.click("Make it without a password")
		}
		p.click("Create link")
		p.see(".link", code)
		wantFields(t, w, code, rig.JSON{"has_password": locked})
	}
}

func TestHalfTypedValuesAreRefusedAndNotDropped(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	site := landingSite(t)
	w.Create(rig.JSON{"url": site, "code": "dated"})
	refused := func(label, message string) {
		t.Helper()
		p.click("Save")
		p.see(".problem", message)
		if got := p.input(label); !got.Invalid || !got.Focused {
			t.Errorf("%s is %+v, want it marked and in focus", label, got)
		}
		p.setValue(label, "")
	}
	p.moveTo("Europe/Berlin")
	p.editing("dated")
	p.click("Schedule and limit")

	p.keyIn("Expires", "010120270"+kb.Tab+"1200P")
	refused("Expires", "not 20270")
	p.setValue("Starts", "0027-01-01T12:00")
	refused("Starts", "not 27")
	p.setValue("Starts", "2030-03-31T02:30")
	refused("Starts", "The clocks skip this time")
	p.expectRefusal(http.StatusUnprocessableEntity, "/api/v1/urls/dated")
	p.setValue("Starts", "2031-01-01T12:00")
	p.setValue("Expires", "2030-01-01T12:00")
	refused("Expires", "Must be after the start.")
	p.setValue("Starts", "")
	p.keyIn("Expires", "0101")
	p.click("All links")
	p.see("dialog", "Leave without saving?")
	p.click("Cancel")
	refused("Expires", "Finish the date")
	p.keyIn("Most clicks", "5e")
	refused("Most clicks", "number")

	// A half-typed time outlasts a change to the list of rules, and is found under two folds.
	p.click("Targeting rules", "Add a rule", "iOS", "Days and times")
	p.fill("Send to", site)
	p.keyIn("From", "09")
	p.click("Days and times", "Add a rule", "Move rule 2 up", "Remove rule 1", "Targeting rules")
	refused("From", "Finish the time")
	wantFields(t, w, "dated", rig.JSON{"version": 1.0})
}

func TestPastedListsAndLineBreaksAreTakenAsMeant(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	w.Create(rig.JSON{"url": landingSite(t), "code": "pasted", "tags": []string{"Smith, Jones"}})
	p.editing("pasted")
	p.click("Tags")
	p.paste("red, green")
	p.paste("blue\r\nred\nsky grey\n")
	p.click("Social preview")
	p.see(".social", "The destination’s own title")
	p.fill("Description", "One line\nand another")
	p.see(".social strong", "127.0.0.1")
	p.click("Save")
	p.see("#toasts", "Link saved")
	wantFields(t, w, "pasted", rig.JSON{
		"tags":    []any{"Smith, Jones", "red", "green", "blue", "sky grey"},
		"preview": rig.JSON{"description": "One line\nand another"},
	})
}

func TestOnlyLiveDomainsAreOfferedForALink(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	w.AddDomain(rig.JSON{"domain": "proven.editor.test"})
	w.Post("/api/v1/domains", rig.JSON{"domain": "pending.editor.test"}).Want(http.StatusCreated)
	p.click("New link")
	p.see("[name=domain]", "proven.editor.test")
	p.seeNo("[name=domain]", "pending.editor.test")
}
