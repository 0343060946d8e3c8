// Package server runs Fiber with the limits that it lacks by default, and holds what all routes share: probes, problem
// documents and the visitor's address.
package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/utils"
	"github.com/valyala/fasthttp"

	"hoplog/internal/fault"
)

// MaxHeaderBytes limits a request's line and headers together.
const MaxHeaderBytes = 16 << 10

// keptBodyBytes is the largest buffer for a body that an idle connection keeps for its next request.
const keptBodyBytes = 16 << 10

// Server answers probes from the start, and everything else once it has been given routes.
type Server struct {
	app    *fiber.App
	log    *slog.Logger
	ready  func() error
	routes atomic.Pointer[fasthttp.RequestHandler]
}

// New returns a server. Ready says why the process should get no traffic, or returns nil.
func New(log *slog.Logger, ready func() error) *Server {
	s := &Server{log: log, ready: ready}
	s.app = s.NewRouter()
	s.app.Use(func(*fiber.Ctx) error {
		return &fault.Error{
			Kind: fault.Unavailable, Message: "Hoplog is starting; try again", RetryAfter: 5 * time.Second,
		}
	})
	s.Route(s.app)
	server := s.app.Server()
	server.Handler, server.HeaderReceived = s.handle, limitFields
	fasthttp.SetBodySizePoolLimit(keptBodyBytes, keptBodyBytes)
	// fasthttp's own messages name the peer and quote its request.
	server.Logger, server.SecureErrorLogMessage = quiet{}, true
	server.CloseOnShutdown = true
	return s
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// NewRouter returns an app with only the probes, to add routes to and pass to Route.
func (s *Server) NewRouter() *fiber.App {
	app := fiber.New(fiber.Config{
		CaseSensitive:                true,
		DisableStartupMessage:        true,
		DisableDefaultContentType:    true,
		ReadBufferSize:               MaxHeaderBytes,
		ReadTimeout:                  30 * time.Second,
		IdleTimeout:                  2 * time.Minute, // longer than proxies keep theirs, so that they close first
		StreamRequestBody:            true,            // each route reads no more than its own limit
		DisablePreParseMultipartForm: true,
		ErrorHandler:                 s.sendError,
	})
	app.Get("/healthz", func(c *fiber.Ctx) error { return c.Type("txt").SendString("ok\n") })
	app.Get("/readyz", func(c *fiber.Ctx) error {
		if err := s.ready(); err != nil {
			return c.Status(http.StatusServiceUnavailable).Type("txt").SendString(err.Error() + "\n")
		}
		return c.Type("txt").SendString("ok\n")
	})
	return app
}

// Route sends all further requests to an app from NewRouter.
func (s *Server) Route(app *fiber.App) { s.routes.Store(new(app.Handler())) }

// Serve answers requests until Shutdown. The listener should come from LimitConnections.
func (s *Server) Serve(listener net.Listener) error { return s.app.Listener(listener) }

// Shutdown stops accepting requests and waits for those in progress, until ctx ends.
func (s *Server) Shutdown(ctx context.Context) error { return s.app.ShutdownWithContext(ctx) }

func (s *Server) handle(request *fasthttp.RequestCtx) {
	defer func() {
		if value := recover(); value != nil {
			request.Response.Reset()
			s.refuse(request, fmt.Errorf("panic: %v\n%s", value, debug.Stack()))
		}
	}()
	switch method := utils.UnsafeString(request.Method()); {
	case slices.Contains(fiber.DefaultMethods, method):
		(*s.routes.Load())(request)
	case method == tooManyFields:
		s.refuse(request, fiber.ErrRequestHeaderFieldsTooLarge)
	default:
		s.refuse(request, fiber.ErrNotImplemented)
	}
	// Clients that always have a next request ready would otherwise keep every connection for ever.
	if c, ok := request.Conn().(*conn); ok && c.listener.crowded.Load() {
		request.SetConnectionClose()
	}
}
