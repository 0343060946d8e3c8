package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"hoplog/internal/platform/fair"
)

const (
	minGzipBytes = 2 << 10
	// An answer of this size may not fit the connection's buffers, and then stays in memory until the client reads it.
	minHeldBytes = 32 << 10
	heldTimeout  = 2 * time.Minute
	stallTimeout = time.Minute // for a client that stops sending a file, or reading a stream
)

// answer is the body of an answer, in the pieces in which it was written. One buffer would be copied as it grows.
type answer struct {
	pieces net.Buffers
	size   int
}

func (a *answer) Write(p []byte) (int, error) {
	a.pieces, a.size = append(a.pieces, bytes.Clone(p)), a.size+len(p)
	return len(p), nil
}

func (a *answer) joined() []byte {
	if len(a.pieces) == 1 {
		return a.pieces[0]
	}
	return bytes.Join(a.pieces, nil)
}

// send hands the call's answer to the server. A large one takes the call's slots with it.
func (c *call) send() {
	body := c.answer
	if c.http.Method() == http.MethodGet && body.size >= minGzipBytes {
		if c.http.Vary(fiber.HeaderAcceptEncoding); c.http.Request().Header.HasAcceptEncoding("gzip") {
			packed := fasthttp.AppendGzipBytesLevel(nil, body.joined(), fasthttp.CompressBestSpeed)
			body = answer{net.Buffers{packed}, len(packed)}
			c.http.Set(fiber.HeaderContentEncoding, "gzip")
		}
	}
	switch {
	case body.size >= minHeldBytes:
		conn := c.http.Context().Conn()
		_ = conn.SetWriteDeadline(time.Now().Add(heldTimeout))
		c.http.Response().SetBodyStream(&heldAnswer{&body.pieces, conn, c.release}, body.size)
		c.release = func() {}
	case body.size > 0:
		c.http.Response().SetBodyRaw(body.joined())
	}
}

// heldAnswer is a body that the server closes when it has been sent, or cannot be.
type heldAnswer struct {
	io.Reader
	conn    net.Conn
	release func()
}

func (h *heldAnswer) Close() error {
	h.release()
	_ = h.conn.SetWriteDeadline(time.Time{}) // the connection may serve further requests
	return nil
}

// stream answers 200 with a body that write produces after the operation has returned, so write must not use the
// call. Its context ends when the server stops; a client that has gone shows as an error from Write or Flush. If write
// fails, the connection is cut, so that the client cannot take the part for the whole.
func (a *api) stream(contentType string, write func(context.Context, *bufio.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		request, tenant := ctx.(*exchange).c.Context(), fair.TenantOf(ctx.Context())
		request.SetContentType(contentType)
		request.SetConnectionClose() // its write deadline must not outlive this answer
		conn, stopping := request.Conn(), request.Done()
		request.SetBodyStreamWriter(func(body *bufio.Writer) {
			ctx, cancel := context.WithCancel(fair.WithTenant(context.Background(), tenant))
			defer cancel()
			go func() {
				select {
				case <-stopping:
					cancel()
				case <-ctx.Done():
				}
			}()
			sent := &unstalled{conn: conn, writer: body}
			w := bufio.NewWriterSize(sent, 32<<10)
			if err := errors.Join(write(ctx, w), w.Flush()); err != nil {
				if !sent.gone && ctx.Err() == nil {
					a.Log.Warn("a streamed answer was cut short", "error", err)
				}
				_ = conn.Close()
			}
		})
	}}
}

// unstalled gives each write to a connection its own deadline.
type unstalled struct {
	conn   net.Conn
	writer *bufio.Writer
	gone   bool
}

func (u *unstalled) Write(p []byte) (int, error) {
	_ = u.conn.SetWriteDeadline(time.Now().Add(stallTimeout))
	n, _ := u.writer.Write(p)
	err := u.writer.Flush()
	u.gone = err != nil
	return n, err
}
