package pages

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

const markupText = `"><script>alert(1)</script>`

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var page strings.Builder
	if err := write(&page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func pagesWithText(t *testing.T, text string) map[string]string {
	t.Helper()
	return map[string]string{
		"password": render(t, func(w io.Writer) error { return Password(w, text) }),
		"preview":  render(t, Summary{text, text, text, []string{text}, true}.Write),
		"social":   render(t, func(w io.Writer) error { return Social(w, text, text, text, text) }),
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for name, page := range pagesWithText(t, markupText) {
		if strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") {
			t.Errorf("%s does not show markup as text:\n%s", name, page)
		}
	}
}

func TestPolicyAllowsEveryStyleAsServed(t *testing.T) {
	all := pagesWithText(t, "text")
	all["not found"], all["gone"] = string(NotFound()), string(Gone())
	all["unavailable"], all["withheld"] = string(Unavailable()), string(Withheld())
	for name, page := range all {
		styles := regexp.MustCompile(`(?s)<style>(.*?)</style>`).FindAllStringSubmatch(page, -1)
		if len(styles) == 0 {
			t.Errorf("%s has no style", name)
		}
		for _, style := range styles {
			if !strings.Contains(CSP, hashSource(style[1])) {
				t.Errorf("%s has a style that the policy blocks", name)
			}
		}
	}
}

func TestNotFoundIsSmall(t *testing.T) {
	if size := len(NotFound()); size >= 700 {
		t.Errorf("the page takes %d bytes, want under 700", size)
	}
}

func TestSocialWithoutDestinationLeadsNowhere(t *testing.T) {
	page := render(t, func(w io.Writer) error { return Social(w, "Sale", "", "", "") })
	if strings.Contains(page, "refresh") || strings.Contains(page, "<a ") || !strings.Contains(page, `"og:title" content="Sale"`) {
		t.Errorf("unexpected page:\n%s", page)
	}
}
