package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/web/server"
)

var errBatchSize = fault.Field(fault.Invalid, "items", "needs 1 to %d items", links.MaxBatch)

// splitBatch returns the text of each item of a batch, as slices of the body. It stops at the first item too many.
func splitBatch(body []byte) (items [][]byte, err error) {
	if !utf8.Valid(body) {
		return nil, errNotUTF8
	}
	if err := json.Unmarshal(body, new(skipped)); err != nil {
		return nil, notJSON(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(body)) // the syntax is right, so its errors need no checks
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil, fault.New(fault.Invalid, "the body must be an object with a list of items")
	}
	for decoder.More() {
		key, _ := decoder.Token()
		if name, _ := key.(string); !strings.EqualFold(name, "items") {
			return nil, fault.Field(fault.Invalid, name[:min(len(name), 100)], unknownField)
		}
		if start, _ := decoder.Token(); start != json.Delim('[') {
			return nil, errBatchSize
		}
		for items = nil; decoder.More(); {
			var item skipped
			if len(items) == links.MaxBatch || decoder.Decode(&item) != nil {
				return nil, errBatchSize
			}
			end := int(decoder.InputOffset())
			items = append(items, body[end-item.length:end])
		}
		_, _ = decoder.Token()
	}
	if len(items) == 0 {
		return nil, errBatchSize
	}
	return items, nil
}

// skipped is a JSON value of which only the length is kept.
type skipped struct{ length int }

func (s *skipped) UnmarshalJSON(text []byte) error {
	s.length = len(text)
	return nil
}

// batchAnswer encodes batchResults one item at a time, so that the links need not be kept.
type batchAnswer struct {
	api   *api
	body  bytes.Buffer
	count int
	err   error
}

func newBatchAnswer(a *api, requestBytes, items int) *batchAnswer {
	const addedBytes = 1 << 10 // about what an item's answer has beyond its request
	b := &batchAnswer{api: a}
	b.body.Grow(requestBytes + items*addedBytes)
	b.body.WriteString(`{"items":[`)
	return b
}

func (b *batchAnswer) add(outcome links.Result) {
	var result batchResult
	if outcome.Err != nil {
		result.Error = server.ProblemFor(outcome.Err, b.api.Log)
		result.Status = result.Error.Status
	} else {
		result.Status, result.Shown = statusOf(outcome), new(Shown(b.api.linkBody(outcome.Link)))
	}
	if b.count++; b.count > 1 {
		b.body.WriteByte(',')
	}
	b.err = cmp.Or(b.err, jsonFormat.Marshal(&b.body, result))
	b.body.Truncate(b.body.Len() - len("\n"))
}

func (b *batchAnswer) finish(c *call) (*huma.StreamResponse, error) {
	b.body.WriteString("]}\n")
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
		c.answer = b.body
	}}, b.err
}
