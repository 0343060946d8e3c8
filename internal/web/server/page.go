package server

import (
	"io"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/utils"

	"hoplog/internal/web/pages"
)

// Page starts an answer that is one of the visitors' pages, and returns where to write it.
func Page(c *fiber.Ctx, status int) io.Writer {
	header := &c.Response().Header
	header.SetStatusCode(status)
	header.SetContentType(fiber.MIMETextHTMLCharsetUTF8)
	header.SetCanonical([]byte(fiber.HeaderCacheControl), []byte("no-store"))
	header.SetCanonical([]byte(fiber.HeaderContentSecurityPolicy), utils.UnsafeBytes(pages.CSP))
	return c
}

// SendPage answers with a page that has been rendered already.
func SendPage(c *fiber.Ctx, status int, document []byte) error {
	Page(c, status)
	return c.Send(document)
}
