package api

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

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

	discardTimeout = 3 * time.Second

	chunked = -1 // as a Content-Length
)

func takesJSON(op *huma.Operation) bool {
	return op.RequestBody != nil && op.RequestBody.Content[fiber.MIMEApplicationJSON] != nil
}

// checkBody refuses, unread, a body that is too long or could inflate without limit.
func (c *call) checkBody() error {
	if encoding := c.http.Get(fiber.HeaderContentEncoding); encoding != "" && encoding != "identity" {
		return server.NewProblem(http.StatusUnsupportedMediaType,
			"send the body uncompressed, without Content-Encoding")
	}
	if int64(c.http.Request().Header.ContentLength()) > c.op.MaxBodyBytes {
		return c.bodyTooLong()
	}
	return nil
}

func (c *call) bodyTooLong() error {
	return fault.New(fault.TooLarge, "the body is longer than %d bytes", c.op.MaxBodyBytes)
}

// discardBody reads on for a moment before a refusal is sent. A client that is still sending when the connection closes
// sees a reset instead of the answer.
func (c *call) discardBody() {
	request := c.http.Context()
	if body := request.RequestBodyStream(); body != nil && request.Request.Header.ContentLength() != 0 {
		_ = request.Conn().SetReadDeadline(time.Now().Add(discardTimeout))
		_, _ = io.Copy(io.Discard, body)
	}
}

// longestBody returns the most bytes of JSON that the request may bring.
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

// jsonBody is the body of an operation that takes JSON. Its errors are problems for the client.
type jsonBody struct {
	call     *call
	received int64
}

func (b *jsonBody) Read(p []byte) (int, error) {
	stream := b.call.http.Context().RequestBodyStream()
	if stream == nil {
		return 0, io.EOF
	}
	n, err := stream.Read(p)
	switch b.received += int64(n); {
	case b.received > b.call.op.MaxBodyBytes:
		return 0, b.call.bodyTooLong()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, server.NewProblem(http.StatusRequestTimeout, "the body took too long to arrive")
	case err != nil && !errors.Is(err, io.EOF):
		return 0, fault.New(fault.Malformed, "the body cannot be read")
	}
	return n, err
}

// readJSON reads a body for huma, and refuses one that would swell when it is decoded. A batch reads its own.
func (c *call) readJSON() (err error) {
	switch {
	case isBatch(c.op):
		c.json = []byte("{}") // huma insists on the body that an operation documents
	case takesJSON(c.op):
		if c.json, err = io.ReadAll(&jsonBody{call: c}); err == nil {
			_, err = jsonlimit.Weigh(c.json)
		}
	}
	return err
}
