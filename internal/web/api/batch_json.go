package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/web/server"
)

// maxItemBytes is more than the largest link takes.
const maxItemBytes = 4 << 20

var errBatchSize = fault.Field(fault.Invalid, "items", "needs 1 to %d items", links.MaxBatch)

// readBatch returns the text of each item of a batch. It stops at the first item too many.
func readBatch(c *call) ([]json.RawMessage, error) {
	r := &batchReader{body: jsonBody{call: c}}
	r.decoder = json.NewDecoder(r)
	err := r.readObject()
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax || errors.Is(err, io.ErrUnexpectedEOF) {
		err = notJSON(err)
	} else if errors.Is(err, io.EOF) {
		err = notJSON(io.ErrUnexpectedEOF)
	}
	return r.items, err
}

// batchReader stands between a body and its decoder, to bound what the decoder holds.
type batchReader struct {
	body    jsonBody
	decoder *json.Decoder
	items   []json.RawMessage
}

func (r *batchReader) Read(p []byte) (int, error) {
	if r.body.received-r.decoder.InputOffset() > maxItemBytes {
		return 0, fault.Field(fault.TooLarge, "items", "has an item of more than %d MB", maxItemBytes>>20)
	}
	return r.body.Read(p[:min(len(p), 256<<10)])
}

// expect reads a token that must be the one given.
func (r *batchReader) expect(wanted json.Delim, otherwise error) error {
	token, err := r.decoder.Token()
	if _, hugeNumber := errors.AsType[*json.UnmarshalTypeError](err); hugeNumber || (err == nil && token != wanted) {
		return otherwise
	}
	return err
}

func (r *batchReader) readObject() error {
	if err := r.expect('{', fault.New(fault.Invalid, "the body must be an object with a list of items")); err != nil {
		return err
	}
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if name, _ := key.(string); err == nil && !strings.EqualFold(name, "items") {
			return fault.Field(fault.Invalid, name[:min(len(name), 100)], unknownField)
		}
		if err != nil {
			return err
		}
		if err := r.readItems(); err != nil {
			return err
		}
	}
	if _, err := r.decoder.Token(); err != nil {
		return err
	}
	switch err := r.expect(0, notJSON(errMoreFollows)); {
	case !errors.Is(err, io.EOF):
		return err
	case len(r.items) == 0:
		return errBatchSize
	}
	return nil
}

func (r *batchReader) readItems() error {
	if err := r.expect('[', errBatchSize); err != nil {
		return err
	}
	for r.items = nil; r.decoder.More(); {
		if len(r.items) == links.MaxBatch {
			return errBatchSize
		}
		var item json.RawMessage
		if err := r.decoder.Decode(&item); err != nil {
			return err
		}
		if !utf8.Valid(item) {
			return errNotUTF8
		}
		r.items = append(r.items, item)
	}
	_, err := r.decoder.Token()
	return err
}

// batchAnswer encodes batchResults one item at a time, so that the links need not be kept.
type batchAnswer struct {
	api   *api
	body  answer
	item  bytes.Buffer
	count int
	err   error
}

func (b *batchAnswer) add(outcome links.Result) {
	var result batchResult
	if outcome.Err != nil {
		result.Error = server.ProblemFor(outcome.Err, b.api.Log)
		result.Status = result.Error.Status
	} else {
		result.Status, result.Shown = statusOf(outcome), new(Shown(b.api.linkBody(outcome.Link)))
	}
	b.item.Reset()
	if b.count++; b.count == 1 {
		b.item.WriteString(`{"items":[`)
	} else {
		b.item.WriteByte(',')
	}
	b.err = cmp.Or(b.err, jsonFormat.Marshal(&b.item, result))
	_, _ = b.body.Write(bytes.TrimSpace(b.item.Bytes()))
}

// failRest gives all the remaining items one problem, which is logged once.
func (b *batchAnswer) failRest(items int, err error) {
	for problem := server.ProblemFor(err, b.api.Log); b.count < items; {
		b.add(links.Result{Err: problem})
	}
}

func (b *batchAnswer) finish(c *call) (*huma.StreamResponse, error) {
	_, _ = b.body.Write([]byte("]}\n"))
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
		c.answer = b.body
	}}, b.err
}
