package dashboard_test

import (
	"net/http"
	"testing"

	"hoplog/internal/e2e/rig"
)

func TestATemplateIsNeverOverwrittenUnseen(t *testing.T) {
	t.Parallel()
	p, w := newOwner(t)
	const path = "/api/v1/utm-templates/Letter"
	p.expectRefusal(http.StatusPreconditionFailed, path)
	p.open("/app/settings/utm")
	p.click("New template")
	p.fill("Name", "  ")
	p.fill("Source", "mine")
	p.click("Save template")
	p.see(".problem", "Give the template a name")

	w.Put(path, rig.JSON{"source": "letter"}).Want(http.StatusOK)
	p.fill("Name", "Letter")
	p.click("Save template")
	p.see(".problem", "Another template has this name")

	p.open("/app/settings/utm")
	p.click("Edit Letter")
	p.fill("Source", "mine")
	p.fill("Term", "shoes")
	w.Put(path, rig.JSON{"source": "theirs", "medium": "email"}).Want(http.StatusOK)
	p.click("Save template")
	p.see(".sides", "Keep yours mine Keep theirs theirs")
	p.click("Keep theirs", "Save with these")
	p.see("table", "source: theirs medium: email term: shoes")

	p.click("Edit Letter")
	p.fill("Term", "boots")
	w.Delete(path).Want(http.StatusNoContent)
	p.click("Save template")
	p.see(".problem", "Someone has deleted this template")
	p.click("Save template")
	p.see("table", "term: boots")
}
