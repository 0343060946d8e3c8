// Package api is the JSON API: a request in, one call to the command or query side, an answer out. The OpenAPI
// document is generated from the operations registered here, so the two cannot differ.
package api

//go:generate go test -run TestTheCommittedDocumentIsCurrent -update

import (
	"cmp"
	"context"
	"log/slog"
	"net/netip"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hoplog/internal/account"
	"hoplog/internal/command/accounts"
	"hoplog/internal/command/conversions"
	"hoplog/internal/command/erasures"
	"hoplog/internal/command/imports"
	"hoplog/internal/command/links"
	"hoplog/internal/command/shares"
	"hoplog/internal/command/webhooks"
	"hoplog/internal/link"
	"hoplog/internal/platform/fair"
	"hoplog/internal/platform/proxylog"
	"hoplog/internal/query/exports"
	"hoplog/internal/query/linklist"
	"hoplog/internal/query/stats"
	"hoplog/internal/web/server"
)

const prefix = "/api/v1"

// requestTimeout bounds an operation, unless it is marked long.
const requestTimeout = 30 * time.Second

// Config is what the API calls.
type Config struct {
	Site    link.Site
	Proxies server.Proxies
	Rate    int // requests a second for each key; 0 is any number
	Log     *slog.Logger
	Metrics prometheus.Registerer

	Accounts    *accounts.Service
	Links       *links.Service
	LinkList    *linklist.Reader
	Webhooks    *webhooks.Service
	Stats       *stats.Service
	Conversions *conversions.Service
	Erasures    *erasures.Service
	Shares      *shares.Service
	Imports     *imports.Service
	Exports     *exports.Service
	ProxyLog    *proxylog.Log
}

// operations registers every route. It must not call the services, which Document leaves nil.
func (a *api) operations() {
	a.linkOperations()
	a.listOperations()
	a.batchOperations()
	a.qrOperations()
	a.tryOperation()
	a.domainOperations()
	a.templateOperations()
	a.sessionOperations()
	a.workspaceOperations()
	a.memberOperations()
	a.keyOperations()
	a.webhookOperations()
	a.statsOperations()
	a.conversionOperations()
	a.shareOperations()
	a.transferOperations()
	a.proxyOperation()
	a.documentOperation()
}

type api struct {
	Config
	huma      huma.API
	adapter   *adapter
	durations *prometheus.HistogramVec
	rates     rateLimits
	lanes     map[lane]*fair.Semaphore[fair.Tenant]
}

// Mount adds the API's routes.
func Mount(router fiber.Router, config Config) {
	newAPI(config).adapter.mount(router)
}

func newAPI(config Config) *api {
	setUpHuma()
	a := &api{Config: config, lanes: map[lane]*fair.Semaphore[fair.Tenant]{}}
	a.adapter = &adapter{api: a}
	a.durations = promauto.With(config.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "hoplog_api_duration_seconds", Help: "Time to answer an API request.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2, 10},
	}, []string{"operation", "status"})
	a.huma = huma.NewAPI(huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info: &huma.Info{
				Title: "Hoplog", Version: "1", License: &huma.License{Name: "MIT", Identifier: "MIT"},
				Description: "Short links and their clicks. Errors are RFC 9457 problem documents that name the field at fault.",
			},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry(schemaPrefix, schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}},
			},
		},
		Formats:                      formats,
		DefaultFormat:                fiber.MIMEApplicationJSON,
		RejectUnknownQueryParameters: true, // a misspelt filter would otherwise give a plausible, wrong answer
	}, a.adapter)
	a.operations()
	documentQuotedNumbers(a.huma.OpenAPI().Components.Schemas)
	return a
}

// call is one request, as an operation sees it. It is the context to pass on.
type call struct {
	context.Context
	op      *huma.Operation
	who     account.Principal // zero for a public operation
	address netip.Addr
	http    *fiber.Ctx // its strings point into buffers that the next request reuses

	release func() // frees the slots that the call was admitted with
	json    []byte // the request's body
	answer  answer
}

// long, as an operation's Metadata, lifts the time limit.
var long = map[string]any{"long": true}

func isLong(op *huma.Operation) bool { return op.Metadata["long"] != nil }

// register adds an operation for callers who have a role, or for the public. Its Path leaves out the prefix.
func register[I, O any](a *api, access account.Role, op huma.Operation, handle func(*call, *I) (*O, error)) {
	op.Path = prefix + op.Path
	op.Extensions = map[string]any{"x-role": access}
	if access == public {
		op.MaxBodyBytes = maxPublicBodyBytes
	} else {
		op.Security, op.MaxBodyBytes = []map[string][]string{{"key": {}}}, cmp.Or(op.MaxBodyBytes, maxBodyBytes)
	}
	a.lanes[laneOf(&op)] = fair.New[fair.Tenant](laneSlots, tenantSlots)
	// huma reads the body only after its middleware has let the request through.
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		c := ctx.Context().(*call)
		if err := a.receive(c, access); err != nil {
			_ = server.SendProblem(c.http, server.ProblemFor(err, a.Log))
			return
		}
		next(ctx)
	})
	huma.Register(a.huma, op, func(ctx context.Context, in *I) (*O, error) {
		c := ctx.(*call)
		out, err := handle(c, in)
		if err != nil {
			problem := server.ProblemFor(err, a.Log)
			problem.SetHeaders(c.http)
			c.http.Response().Header.Del(fiber.HeaderContentDisposition) // a problem is not the file to save
			return nil, problem
		}
		return out, nil
	})
}

// receive takes a request in, with the cheapest checks first.
func (a *api) receive(c *call, access account.Role) error {
	if err := c.checkBody(); err != nil {
		return err
	}
	if err := a.authorize(c, access); err != nil {
		return err
	}
	if access != public {
		tenant := fair.Tenant{Workspace: c.who.Workspace}
		if tenant.Workspace == 0 {
			tenant.Address = c.address
		}
		if err := a.admitTenant(c, tenant); err != nil {
			return err
		}
	}
	return c.readJSON()
}

// reply is an answer that has only a JSON body.
type reply[T any] struct{ Body T }

// page is the body of every list.
type page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"The cursor of the next page. Null after the last."`
}

// replyPage answers with a list. An empty cursor means that there is no more.
func replyPage[T any](items []T, next string) *reply[page[T]] {
	out := &reply[page[T]]{Body: page[T]{Items: orEmpty(items)}}
	if next != "" {
		out.Body.Next = &next
	}
	return out
}

// orEmpty keeps a list from being encoded as null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// file is an answer that is not JSON, or is encoded already.
type file struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// produces documents the media types of an answer that huma does not encode.
func produces(description string, mediaTypes ...string) map[string]*huma.Response {
	content := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		content[mediaType] = &huma.MediaType{}
	}
	return map[string]*huma.Response{"200": {Description: description, Content: content}}
}
