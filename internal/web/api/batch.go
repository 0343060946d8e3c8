package api

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/platform/jsonlimit"
	"hoplog/internal/web/server"
)

const (
	maxBatchBytes       = 16 << 20
	maxBatchAnswerBytes = 20 << 20 // no further part is begun once the answer is this long
	batchPartWeight     = 2 << 20  // a thousand usual links weigh less
)

// batch is the body of a request, for the OpenAPI document.
type batch[T any] struct {
	Items []T `json:"items" minItems:"1" maxItems:"1000"`
}

type batchEdit struct {
	links.Ref
	Patch strict[patchBody] `json:"patch"`
}

// batchResult is a link with the status that a request of its own would have had, or else that request's problem.
type batchResult struct {
	Status int `json:"status"`
	*Shown
	Error *server.Problem `json:"error,omitzero"`
}

// Shown is a link's fields. huma documents embedded structs only if they are exported.
type Shown linkBody

// TransformSchema says that a failed item has none of a link's fields.
func (batchResult) TransformSchema(_ huma.Registry, schema *huma.Schema) *huma.Schema {
	schema.Required = []string{"status"}
	return schema
}

type batchResults struct {
	Items []batchResult `json:"items" doc:"One for each item of the request, in its order."`
}

func isBatch(op *huma.Operation) bool { return op.Metadata["batch"] != nil }

// batchOperation describes a batch of T. huma neither reads its body nor writes its answer, since it would hold
// several copies of each.
func batchOperation[T any](a *api, id, method, summary string) huma.Operation {
	content := func(body reflect.Type) map[string]*huma.MediaType {
		schema := a.huma.OpenAPI().Components.Schemas.Schema(body, true, "")
		return map[string]*huma.MediaType{fiber.MIMEApplicationJSON: {Schema: schema}}
	}
	return huma.Operation{
		OperationID: id, Method: method, Path: "/urls:batch", Tags: linkTag, Summary: summary,
		Description: "Up to 1,000 items and 16 MB. An item that fails does not stop the others. Items for which the " +
			"answer has no room are not carried out, and have the status 413: send them again.",
		RequestBody: &huma.RequestBody{Required: true, Content: content(reflect.TypeFor[batch[T]]())},
		Responses: map[string]*huma.Response{
			"200": {Description: "OK", Content: content(reflect.TypeFor[batchResults]())},
		},
		MaxBodyBytes: maxBatchBytes, SkipValidateBody: true, Metadata: map[string]any{"batch": true},
	}
}

func (a *api) batchOperations() {
	editor := account.Editor
	register(a, editor, batchOperation[links.Draft](a, "create-links", http.MethodPost, "Create links"), a.createLinks)
	register(a, editor, batchOperation[batchEdit](a, "edit-links", http.MethodPatch, "Edit links"), a.editLinks)
	register(a, editor, batchOperation[links.Ref](a, "delete-links", http.MethodDelete, "Delete links"), a.deleteLinks)
}

func (a *api) createLinks(c *call, in *Idempotent) (*huma.StreamResponse, error) {
	return runBatch(a, c, a.Links.Create, func(i int, draft links.Draft) (links.Draft, error) {
		if in.IdempotencyKey != "" {
			draft.IdempotencyKey = fmt.Sprintf("%s (item %d)", in.IdempotencyKey, i)
		}
		return draft, nil
	})
}

func (a *api) editLinks(c *call, _ *struct{}) (*huma.StreamResponse, error) {
	return runBatch(a, c, a.Links.Edit, func(_ int, edit batchEdit) (links.Edit, error) {
		_, err := edit.Patch.get(a)
		return links.Edit{Ref: edit.Ref, Patch: edit.Patch.raw}, err
	})
}

func (a *api) deleteLinks(c *call, _ *struct{}) (*huma.StreamResponse, error) {
	return runBatch(a, c, a.Links.Delete, func(_ int, ref links.Ref) (links.Ref, error) { return ref, nil })
}

var errAnswerFull = fault.New(fault.TooLarge, "this item was not carried out, because the answer has reached %d MB: "+
	"send it in another batch", maxBatchAnswerBytes>>20)

// runBatch passes the items that can be read to a command, and answers for all of them. A large batch is decoded, run
// and answered one part after the other. If the first part fails as a whole, so does the request.
func runBatch[T, C any](
	a *api, c *call, run links.Command[C], convert func(int, T) (C, error),
) (*huma.StreamResponse, error) {
	items, err := readBatch(c)
	if err != nil {
		return nil, err
	}
	answer := &batchAnswer{api: a}
	runPart := func() error {
		var (
			refusals []error // one for each item of the part; nil for those that became commands
			commands []C
		)
		for i, weight := answer.count, 0; i < len(items) && weight < batchPartWeight; i++ {
			item, itemWeight, unreadable := readItem[T](a, items[i])
			items[i] = nil // the request shrinks as the answer grows
			command, invalid := convert(i, item)
			refusal := cmp.Or(unreadable, invalid)
			if refusal == nil {
				commands = append(commands, command)
			}
			refusals, weight = append(refusals, refusal), weight+itemWeight
		}
		results, err := run(c, c.who, commands)
		if err != nil {
			return err
		}
		for _, refusal := range refusals {
			result := links.Result{Err: refusal}
			if refusal == nil {
				result, results = results[0], results[1:]
			}
			answer.add(result)
		}
		return nil
	}
	if err := runPart(); err != nil {
		return nil, err
	}
	for answer.count < len(items) {
		err = errAnswerFull
		if answer.body.size < maxBatchAnswerBytes {
			err = runPart()
		}
		if err != nil {
			answer.failRest(len(items), err)
		}
	}
	return answer.finish(c)
}

// readItem decodes one item of a batch, and says about how much memory that took.
func readItem[T any](a *api, text []byte) (item T, weight int, err error) {
	if weight, err = jsonlimit.Weigh(text); err != nil {
		return item, 0, err
	}
	var decoded strict[T]
	_ = decoded.UnmarshalJSON(text) // it keeps its error
	item, err = decoded.get(a)
	return item, weight, err
}
