// Package pages renders what a link's visitors see when they are not redirected. Every page is one self-contained
// document: it runs no script, makes no further request, and shows the text it is given as text.
package pages

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // the pages are part of the binary
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
)

var (
	//go:embed pages.html
	markup string
	// baseCSS is written without white space because it travels with every 404.
	//go:embed base.css
	baseCSS string
	//go:embed detail.css
	detailCSS string
)

// CSP is the Content-Security-Policy to send with any of the pages. It leaves form-action open because browsers
// apply that directive to the redirect that follows a right password.
var CSP = "default-src 'none';img-src data:;base-uri 'none';frame-ancestors 'none';style-src " +
	hashSource(baseCSS) + " " + hashSource(detailCSS)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"base":   func() template.CSS { return template.CSS(baseCSS) },   //nolint:gosec // our own embedded file
	"detail": func() template.CSS { return template.CSS(detailCSS) }, //nolint:gosec // our own embedded file
}).Parse(markup))

func hashSource(css string) string {
	sum := sha256.Sum256([]byte(css))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// NotFound renders the page for an unknown code. Like the other notices it never changes: render it once.
func NotFound() []byte {
	return notice("Link not found", "Check the address for a typo. Capital letters matter.")
}

// Gone renders the page for a link that has expired or was switched off.
func Gone() []byte {
	return notice("This link is no longer active", "It has expired or was switched off. Ask whoever shared it for a new one.")
}

// NotStarted renders the page for a link whose period has not begun.
func NotStarted() []byte {
	return notice("This link is not active yet", "It is set to start later. Please come back then.")
}

// Spent renders the page for a link that has reached its cap.
func Spent() []byte {
	return notice("This link has been used up",
		"It worked a limited number of times. Ask whoever shared it for a new one.")
}

// Unavailable renders the page for a code that cannot be looked up at the moment.
func Unavailable() []byte {
	return notice("Back in a moment", "This link cannot be looked up right now. Please try again shortly.")
}

// Withheld renders the page that automated requests get in place of a capped link's destination.
func Withheld() []byte {
	return notice("Open this link in a browser", "It works a limited number of times, so previews and scripts cannot follow it.")
}

// Refusal renders the page for a request that fails before it reaches a link, by the status of its answer.
func Refusal(status int) []byte {
	switch status {
	case http.StatusNotFound:
		return NotFound()
	case http.StatusServiceUnavailable:
		return Unavailable()
	case http.StatusRequestHeaderFieldsTooLarge:
		return notice("This request is too large",
			"Its address or its cookies are too long. Delete this site's cookies, or try a private window.")
	case http.StatusRequestTimeout:
		return notice("The request took too long", "It did not arrive in time. Please try again.")
	case http.StatusInternalServerError:
		return notice("Something went wrong", "The fault is on our side. Please try again shortly.")
	default:
		return notice("This request cannot be answered", "Open the link in a browser.")
	}
}

func notice(title, text string) []byte {
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, "notice", struct{ Title, Text string }{title, text}); err != nil {
		panic(err) // fixed input, written to memory
	}
	return page.Bytes()
}

// Password writes a form that posts to its own address. Its fields are "password" and "form", which is a random id of
// this copy of it. A problem, if any, is shown under it.
func Password(w io.Writer, problem string) error {
	return templates.ExecuteTemplate(w, "password", struct{ Form, Problem string }{rand.Text(), problem})
}

// Summary is the content of the page that shows where a link leads without following it.
type Summary struct {
	ShortURL           string
	Title, Description string // of the link's social preview
	Destinations       []string
	Varies             bool // other visitors may be sent elsewhere
}

// Write writes the page.
func (s Summary) Write(w io.Writer) error { return templates.ExecuteTemplate(w, "summary", s) }

// Social writes the Open Graph and Twitter tags that preview bots read. A person taken for a bot is sent on to the
// destination, unless it is empty.
func Social(w io.Writer, title, description, image, destination string) error {
	return templates.ExecuteTemplate(w, "social", struct{ Title, Description, Image, Destination string }{
		title, description, image, destination,
	})
}
