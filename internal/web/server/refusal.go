package server

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"hoplog/internal/web/pages"
)

const (
	// maxFields limits a request's headers, cookies and query parameters together. Each one takes some 80 bytes once it
	// is parsed, however short it is, and a connection keeps that memory.
	maxFields = 500
	// tooManyFields is the method of the empty request that limitFields leaves in place of one past the limit.
	tooManyFields = "TOO-MANY-FIELDS"

	apiPrefix = "/api/"
)

// limitFields runs before the body is waited for, so that a slow body cannot keep the parsed headers in memory.
func limitFields(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	raw, uri := header.RawHeaders(), header.RequestURI()
	if bytes.Count(raw, []byte("\n"))+bytes.Count(raw, []byte(";"))+bytes.Count(uri, []byte("&")) > maxFields {
		*header = fasthttp.RequestHeader{}
		header.SetMethod(tooManyFields)
		header.SetRequestURIBytes(uri)
		header.SetConnectionClose()
	}
	return fasthttp.RequestConfig{}
}

// sendError answers for whatever is not answered by a route: with a problem document under /api, and elsewhere with a
// page for a person.
func (s *Server) sendError(c *fiber.Ctx, err error) error {
	var problem *Problem
	if refusal, ok := errors.AsType[*fiber.Error](err); ok {
		problem = NewProblem(refusal.Code, explain(refusal.Code))
	} else {
		problem = ProblemFor(err, s.log)
	}
	if isForAPI(c) {
		return SendProblem(c, problem)
	}
	problem.SetHeaders(c)
	return SendPage(c, problem.Status, pages.Refusal(problem.Status))
}

// refuse is sendError for a request that has not reached Fiber, or has been thrown out of it.
func (s *Server) refuse(request *fasthttp.RequestCtx, err error) {
	c := s.app.AcquireCtx(request)
	defer s.app.ReleaseCtx(c)
	_ = s.sendError(c, err)
}

// isForAPI also works for a request that could not be parsed, of which fasthttp keeps nothing.
func isForAPI(c *fiber.Ctx) bool {
	if conn, ok := c.Context().Conn().(*conn); ok && c.Path() == "/" {
		return bytes.Contains(conn.head[:conn.headLen], []byte(" "+apiPrefix))
	}
	return strings.HasPrefix(c.Path(), apiPrefix)
}

func explain(status int) string {
	switch status {
	case http.StatusRequestHeaderFieldsTooLarge:
		return fmt.Sprintf("the address and headers are longer than %d bytes, or have more than %d fields",
			MaxHeaderBytes, maxFields)
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return "this service has no such route"
	case http.StatusRequestTimeout:
		return "the request took too long to arrive"
	case http.StatusNotImplemented:
		return "this service knows no such method"
	}
	return "the request is not valid HTTP"
}
