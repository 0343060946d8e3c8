package api

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/imports"
	"hoplog/internal/fault"
	"hoplog/internal/query/exports"
	"hoplog/internal/web/server"
)

const progressEvery = 200 * time.Millisecond

// importReport gives the report its name in the OpenAPI document.
type importReport imports.Report

// importEvent is one line of an import's streamed answer.
type importEvent struct {
	Progress *imports.Progress `json:"progress,omitzero"`
	Report   *importReport     `json:"report,omitzero" doc:"The last line, if the import has finished."`
	Error    *server.Problem   `json:"error,omitzero" doc:"The last line, if it has not."`
}

type importInput struct {
	imports.Options
	Accept string `header:"Accept" doc:"application/x-ndjson gives lines of progress before the report."`
}

func (a *api) transferOperations() {
	tags := []string{"Import and export"}
	schemas := a.huma.OpenAPI().Components.Schemas
	report := produces("The report", fiber.MIMEApplicationJSON, ndjson)
	report["200"].Content[fiber.MIMEApplicationJSON].Schema = schemas.Schema(reflect.TypeFor[importReport](), true, "")
	report["200"].Content[ndjson].Schema = schemas.Schema(reflect.TypeFor[importEvent](), true, "")
	register(a, account.Editor, huma.Operation{
		OperationID: "import-links", Method: http.MethodPost, Path: "/imports", Tags: tags, Summary: "Import links from a file",
		Description: "The body is the file: CSV, TSV, xlsx, JSON or NDJSON, up to 1 GiB. Nothing is overwritten, and " +
			"sending a file again adds no duplicates.",
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{fiber.MIMEOctetStream: {}}},
		Responses:   report, MaxBodyBytes: imports.MaxFileBytes, Metadata: long,
	}, a.importLinks)
	register(a, account.Viewer, huma.Operation{
		OperationID: "export-links", Method: http.MethodGet, Path: "/exports", Tags: tags, Summary: "Export all links",
		Description: "NDJSON holds the hashes of links' passwords. If there are any, it needs an owner.",
		Responses:   produces("The file", "text/csv", ndjson),
	}, a.exportLinks)
}

func (a *api) importLinks(c *call, in *importInput) (*huma.StreamResponse, error) {
	file, err := a.Imports.Receive(c, c.who, &upload{call: c}, in.Options)
	if err != nil {
		return nil, err
	}
	if strings.Contains(in.Accept, ndjson) {
		return a.stream(ndjson, func(ctx context.Context, w *bufio.Writer) error {
			defer file.Close()
			return a.importWithProgress(ctx, file, w)
		}), nil
	}
	stopping := c.http.Context().Done()
	err = file.Run(c, func(imports.Progress) error {
		select {
		case <-stopping:
			return errInterrupted
		default:
			return nil
		}
	})
	if err != nil {
		file.Close()
		return nil, err
	}
	return a.stream(fiber.MIMEApplicationJSON, func(_ context.Context, w *bufio.Writer) error {
		defer file.Close()
		return cmp.Or(file.WriteReport(w), w.WriteByte('\n'))
	}), nil
}

var errInterrupted = fault.New(fault.Unavailable, "Hoplog is stopping; send the file again to import the rest")

func (a *api) importWithProgress(ctx context.Context, file *imports.Import, w *bufio.Writer) error {
	var (
		lines = json.NewEncoder(w)
		told  time.Time
		gone  error
	)
	err := file.Run(ctx, func(progress imports.Progress) error {
		if time.Since(told) >= progressEvery {
			told, gone = time.Now(), cmp.Or(lines.Encode(importEvent{Progress: &progress}), w.Flush())
		}
		return gone
	})
	switch {
	case gone != nil:
		return gone
	case err != nil && ctx.Err() != nil:
		return lines.Encode(importEvent{Error: server.ProblemFor(errInterrupted, a.Log)})
	case err != nil:
		return lines.Encode(importEvent{Error: server.ProblemFor(err, a.Log)})
	}
	_, _ = w.WriteString(`{"report":`) // w keeps its first error
	err = file.WriteReport(w)
	_, _ = w.WriteString("}\n")
	return err
}

// upload is a request's body that may take any time, but must not stall. It fails if it was cut short: fasthttp
// reports that as an ordinary end, and half of a row could be a link to the wrong place.
type upload struct {
	call     *call
	received int
}

func (u *upload) Read(p []byte) (int, error) {
	request := u.call.http.Context()
	if request.RequestBodyStream() == nil {
		return 0, io.EOF
	}
	_ = request.Conn().SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := request.RequestBodyStream().Read(p)
	u.received += n
	if err == nil || (errors.Is(err, io.EOF) && u.isComplete()) {
		return n, err
	}
	return n, fault.New(fault.Malformed, "the upload broke off after %d bytes; nothing was imported", u.received)
}

func (u *upload) isComplete() bool {
	request := u.call.http.Context()
	if length := request.Request.Header.ContentLength(); length != chunked {
		return u.received >= length
	}
	// After its last chunk a body ends again at once. Before it, the read goes to the connection, and is overdue.
	_ = request.Conn().SetReadDeadline(time.Now().Add(-time.Second))
	defer func() { _ = request.Conn().SetReadDeadline(time.Time{}) }()
	_, err := request.RequestBodyStream().Read(make([]byte, 1))
	return errors.Is(err, io.EOF)
}

func (a *api) exportLinks(c *call, in *exports.Options) (*huma.StreamResponse, error) {
	if err := a.attach(c, "links-"+time.Now().UTC().Format(time.DateOnly)+"."+in.Format); err != nil {
		return nil, err
	}
	export, err := a.Exports.Start(c, c.who, *in)
	if err != nil {
		return nil, err
	}
	contentType := ndjson
	if in.Format == "csv" {
		contentType = "text/csv; charset=utf-8"
	}
	return a.stream(contentType, func(ctx context.Context, w *bufio.Writer) error { return export.Write(ctx, w) }), nil
}
