package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/fault"
	"hoplog/internal/platform/jsonlimit"
	"hoplog/internal/web/server"
)

const (
	maxBodyBytes = 1 << 20
	// maxPublicBodyBytes is small because requests without credentials are not admitted by tenant.
	maxPublicBodyBytes = 16 << 10
	maxDiscardedBytes  = 32 << 20

	chunked = -1 // as a Content-Length
)

func takesJSON(op *huma.Operation) bool {
	return op.RequestBody != nil && op.RequestBody.Content[fiber.MIMEApplicationJSON] != nil
}

// checkBody refuses, unread, a body that is too long or could inflate without limit.
func (c *call) checkBody() error {
	if encoding := c.http.Get(fiber.HeaderContentEncoding); encoding != "" && encoding != "identity" {
		return server.NewProblem(http.StatusUnsupportedMediaType, "send the body uncompressed, without Content-Encoding")
	}
	if int64(c.http.Request().Header.ContentLength()) > c.op.MaxBodyBytes {
		return c.bodyTooLong()
	}
	return nil
}

func (c *call) bodyTooLong() error {
	c.discardBody()
	return fault.New(fault.TooLarge, "the body is longer than %d bytes", c.op.MaxBodyBytes)
}

// discardBody comes before a refusal. A client that is still sending when the connection closes sees a reset instead
// of the answer.
func (c *call) discardBody() {
	if body := c.http.Context().RequestBodyStream(); body != nil {
		_, _ = io.CopyN(io.Discard, body, maxDiscardedBytes)
	}
}

// longestBody returns the most bytes that readJSON will hold.
func (c *call) longestBody() int {
	switch length := c.http.Request().Header.ContentLength(); {
	case !takesJSON(c.op):
		return 0
	case length == chunked:
		return int(c.op.MaxBodyBytes)
	default:
		return max(length, 0)
	}
}

// readJSON reads the body of an operation that takes JSON, and refuses one that would swell when it is decoded. Each
// item of a batch is weighed alone, later.
func (c *call) readJSON() error {
	stream := c.http.Context().RequestBodyStream()
	if stream == nil || !takesJSON(c.op) {
		return nil
	}
	body := bytes.NewBuffer(make([]byte, 0, max(c.http.Request().Header.ContentLength(), 0)+bytes.MinRead))
	size, err := body.ReadFrom(io.LimitReader(stream, c.op.MaxBodyBytes+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return server.NewProblem(http.StatusRequestTimeout, "the body took too long to arrive")
	case err != nil:
		return fault.New(fault.Malformed, "the body cannot be read")
	case size > c.op.MaxBodyBytes:
		return c.bodyTooLong()
	}
	if c.json = body.Bytes(); !isBatch(c.op) {
		_, err = jsonlimit.Weigh(c.json)
	}
	return err
}
