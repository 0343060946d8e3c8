package api

import (
	"cmp"
	"fmt"
	"mime"
	"strings"
	"unicode"

	"github.com/gofiber/fiber/v2"
)

// maxSlug is how many characters of a workspace's name go into a file's name, which may have 255 bytes in all.
const maxSlug = 30

// attach makes the answer a file to save, named after the caller's workspace: links.csv becomes acme-links.csv. Call
// it before taking anything that must be released, since it can fail.
func (a *api) attach(c *call, name string) error {
	workspace, err := a.Accounts.WorkspaceName(c, c.who.Workspace)
	if err != nil {
		return err
	}
	name = cmp.Or(slug(workspace), fmt.Sprint("workspace-", c.who.Workspace)) + "-" + name
	c.http.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return nil
}

// slug returns the words of a name in lower case, joined by hyphens.
func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number)
	})
	joined := []rune(strings.Join(words, "-"))
	return strings.TrimRight(string(joined[:min(len(joined), maxSlug)]), "-")
}
