package imports

import (
	"fmt"
	"path/filepath"
	"testing"

	"hoplog/internal/link"
)

func TestPlannedCodesAreFoundAfterTheTableHasGrown(t *testing.T) {
	planned, err := newPlannedCodes(filepath.Join(t.TempDir(), "codes"))
	if err != nil {
		t.Fatal(err)
	}
	defer planned.close()
	add := func(l link.Link) {
		if err := planned.add(&l); err != nil {
			t.Fatal(err)
		}
	}
	to := func(url string, codes ...string) link.Link {
		return link.Link{Codes: codes, Settings: link.Settings{URL: url}}
	}
	alias := func(l link.Link) link.Link {
		l.Aliases = l.Codes
		return l
	}
	add(alias(to("u", "Menu")))
	for i := range firstSlots/2 + 100 {
		add(to("u", fmt.Sprint("a", i)))
	}
	add(to("u", "one", "two"))

	for _, c := range []struct {
		link  link.Link
		taken string
		same  bool
	}{
		{to("u", "a0"), "a0", true},
		{to("u", fmt.Sprint("a", firstSlots/2+99)), fmt.Sprint("a", firstSlots/2+99), true},
		{to("other", "a0"), "a0", false},
		{to("u", "A0"), "", false},
		{alias(to("u", "A0")), "A0", false},
		{to("u", "menu"), "menu", true},
		{to("u", "two", "one"), "two", true},
		{to("u", "three", "one"), "one", false},
		{to("u", "one", "a0"), "one", false},
		{link.Link{Domain: "b.test", Codes: []string{"a0"}}, "", false},
	} {
		if taken, same, err := planned.find(&c.link); err != nil || taken != c.taken || same != c.same {
			t.Errorf("%v to %s: got %q, %t, %v", c.link.Codes, c.link.URL, taken, same, err)
		}
	}
}
