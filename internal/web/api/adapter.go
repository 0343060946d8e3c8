package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/fault"
	"hoplog/internal/platform/fair"
	"hoplog/internal/web/server"
)

// adapter joins huma to Fiber. huma's own adapter also compiles Fiber 3, and hands out strings that change under
// whoever keeps them; this one copies them.
type adapter struct {
	api    *api
	routes []route
}

type route struct {
	method, path string
	handler      fiber.Handler
}

// ServeHTTP is part of huma.Adapter, for tests that Hoplog does not use.
func (*adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }

func (d *adapter) Handle(op *huma.Operation, handle func(huma.Context)) {
	path := strings.NewReplacer(":", `\:`, "{", ":", "}", "").Replace(op.Path)
	d.routes = append(d.routes, route{op.Method, path, func(c *fiber.Ctx) error {
		address := d.api.Proxies.Client(c)
		ctx := fair.WithTenant(context.Background(), fair.Tenant{Address: address})
		if !isLong(op) {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, requestTimeout)
			defer cancel()
		}
		c.Set(fiber.HeaderCacheControl, "no-store")
		c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
		call := &call{Context: ctx, op: op, address: address, http: c, release: func() {}}
		defer func() { call.release() }()
		handle(&exchange{call: call, c: c})
		if c.Response().StatusCode() >= http.StatusBadRequest {
			call.discardBody()
		}
		call.send()
		d.api.durations.WithLabelValues(op.OperationID, strconv.Itoa(c.Response().StatusCode())).
			Observe(time.Since(c.Context().Time()).Seconds())
		return nil
	}})
}

func (d *adapter) mount(router fiber.Router) {
	methods := map[string][]string{}
	for _, r := range d.routes {
		router.Add(r.method, r.path, r.handler)
		methods[r.path] = append(methods[r.path], r.method)
	}
	router.All("/api/+", d.refuseBlankParameter)
	for path, allowed := range methods {
		router.All(path, func(c *fiber.Ctx) error {
			c.Set(fiber.HeaderAllow, strings.Join(allowed, ", "))
			detail := "this route takes " + strings.Join(allowed, ", ")
			return server.SendProblem(c, server.NewProblem(http.StatusMethodNotAllowed, detail))
		})
	}
	router.All("/api/+", func(c *fiber.Ctx) error {
		return server.SendProblem(c, server.NewProblem(http.StatusNotFound, "no such route; "+prefix+"/openapi.json lists them"))
	})
}

// refuseBlankParameter answers a request that would have matched a route, had a parameter in its path not been empty.
func (d *adapter) refuseBlankParameter(c *fiber.Ctx) error {
	given := strings.Split(c.Path(), "/")
	for _, r := range d.routes {
		blank := ""
		matches := slices.EqualFunc(strings.Split(r.path, "/"), given, func(wanted, segment string) bool {
			name, isParameter := strings.CutPrefix(wanted, ":")
			if isParameter && segment == "" {
				blank = name
			}
			return isParameter || wanted == segment
		})
		if matches && blank != "" && r.method == c.Method() {
			return server.SendProblem(c, server.ProblemFor(fault.Field(fault.Invalid, blank, "is required"), d.api.Log))
		}
	}
	return c.Next()
}

// exchange is a request as huma sees it.
type exchange struct {
	call *call
	c    *fiber.Ctx
}

func (e *exchange) Operation() *huma.Operation { return e.call.op }
func (e *exchange) Context() context.Context   { return e.call }
func (e *exchange) TLS() *tls.ConnectionState  { return nil }
func (e *exchange) Method() string             { return e.call.op.Method }
func (e *exchange) Host() string               { return string(e.c.Request().Host()) }
func (e *exchange) RemoteAddr() string         { return e.call.address.String() }
func (e *exchange) Query(name string) string   { return strings.Clone(e.c.Query(name)) }
func (e *exchange) BodyWriter() io.Writer      { return &e.call.answer }
func (e *exchange) Status() int                { return e.c.Response().StatusCode() }
func (e *exchange) SetStatus(status int)       { e.c.Status(status) }

func (e *exchange) SetHeader(name, value string)    { e.c.Set(name, value) }
func (e *exchange) AppendHeader(name, value string) { e.c.Response().Header.Add(name, value) }

func (e *exchange) BodyReader() io.Reader { return bytes.NewReader(e.call.json) }

// SetReadDeadline leaves JSON bodies under the server's own limit.
func (e *exchange) SetReadDeadline(time.Time) error { return nil }

func (e *exchange) Version() huma.ProtoVersion {
	return huma.ProtoVersion{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1}
}

func (e *exchange) GetMultipartForm() (*multipart.Form, error) { return nil, errors.ErrUnsupported }

func (e *exchange) URL() url.URL {
	return url.URL{Path: strings.Clone(e.c.Path()), RawQuery: string(e.c.Request().URI().QueryString())}
}

func (e *exchange) Param(name string) string {
	raw := strings.Clone(e.c.Params(name))
	if value, err := url.PathUnescape(raw); err == nil {
		return value
	}
	return raw
}

// Header reads every body as JSON, whatever curl has labelled it.
func (e *exchange) Header(name string) string {
	if name == fiber.HeaderContentType {
		return fiber.MIMEApplicationJSON
	}
	return strings.Clone(e.c.Get(name))
}

func (e *exchange) EachHeader(each func(name, value string)) {
	for name, value := range e.c.Request().Header.All() {
		each(string(name), string(value))
	}
}
