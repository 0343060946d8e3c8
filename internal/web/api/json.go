package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/fault"
	"hoplog/internal/web/server"
)

const schemaPrefix = "#/components/schemas/"

// setUpHuma sets what huma keeps in package variables.
var setUpHuma = sync.OnceFunc(func() {
	huma.DefaultArrayNullable = false
	huma.NewError = func(status int, message string, details ...error) huma.StatusError {
		return humaProblem(status, message, details)
	}
})

// The second key stands for every media type that ends in +json.
var formats = map[string]huma.Format{fiber.MIMEApplicationJSON: jsonFormat, "json": jsonFormat}

var jsonFormat = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, into any) error {
		if body, ok := into.(json.Unmarshaler); ok {
			return body.UnmarshalJSON(data)
		}
		return json.Unmarshal(data, into)
	},
}

const unknownField = "is not known here; check its spelling"

var (
	errNotUTF8     = fault.New(fault.Malformed, "the body is not UTF-8")
	errMoreFollows = errors.New("more follows the JSON value")
)

func notJSON(cause error) error {
	return fault.New(fault.Malformed, "the body is not valid JSON: %v", cause)
}

var missingProperty = regexp.MustCompile(`^expected required property (\S+) to be present`)

// humaProblem words huma's first complaint as our own errors are worded.
func humaProblem(status int, message string, details []error) *server.Problem {
	var detail *huma.ErrorDetail
	if len(details) == 0 || !errors.As(details[0], &detail) {
		return server.NewProblem(status, message)
	}
	if status == http.StatusBadRequest {
		return server.NewProblem(status, "the body is not valid JSON: "+detail.Message)
	}
	_, field, _ := strings.Cut(detail.Location, ".")
	complaint := "is not valid: " + detail.Message
	if match := missingProperty.FindStringSubmatch(detail.Message); match != nil {
		field, complaint = strings.TrimPrefix(field+"."+match[1], "."), "is required"
	} else if detail.Message == "unexpected property" || detail.Message == "unknown query parameter" {
		complaint = unknownField
	}
	if field == "" {
		return server.NewProblem(status, "the body "+complaint)
	}
	problem := server.NewProblem(status, field+" "+complaint)
	problem.Field = field
	return problem
}

// schemaName drops the suffix of the types that exist only to be a body.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if path.Base(t.PkgPath()) == "links" {
		name = "Link" + name
	}
	return strings.ReplaceAll(name, "Body", "")
}

// documentQuotedNumbers corrects the schemas of fields with the json option "string", which huma does not know.
func documentQuotedNumbers(registry huma.Registry) {
	for name, schema := range registry.Map() {
		for _, field := range reflect.VisibleFields(registry.TypeFromRef(schemaPrefix + name)) {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if number := schema.Properties[key]; number != nil && strings.Contains(options, "string") {
				schema.Properties[key] = &huma.Schema{Type: huma.TypeString, Description: number.Description, Nullable: number.Nullable}
				schema.Properties[key].PrecomputeMessages()
			}
		}
	}
}

// strict is a JSON value that is decoded once, straight into T, where huma would decode it twice to validate it. It
// keeps its error for the operation to return, so that one item of a batch can fail alone. An operation whose body is
// one sets SkipValidateBody.
type strict[T any] struct {
	value T
	raw   json.RawMessage
	err   error
}

// Schema makes the document show T.
func (*strict[T]) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[T](), true, "")
}

func (s *strict[T]) UnmarshalJSON(data []byte) error {
	s.raw = bytes.Clone(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if s.err = decoder.Decode(&s.value); s.err == nil {
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			s.err = errMoreFollows
		}
	}
	return nil
}

// get returns the value, or a problem that names the field at fault.
func (s *strict[T]) get(a *api) (T, error) {
	if !utf8.Valid(s.raw) {
		return s.value, errNotUTF8
	}
	if s.err == nil {
		return s.value, nil
	}
	var parsed any
	if err := json.Unmarshal(s.raw, &parsed); err != nil {
		return s.value, notJSON(err)
	}
	// encoding/json does not always say where it failed. The schema does.
	registry := a.huma.OpenAPI().Components.Schemas
	complaints := firstComplaints(registry, s.Schema(registry), huma.NewPathBuffer([]byte("body"), len("body")), parsed)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](s.err); ok && len(complaints) == 0 {
		field := wrongType.Field[strings.LastIndexByte(wrongType.Field, '.')+1:]
		return s.value, fault.Field(fault.Invalid, field, "cannot be %.40s", wrongType.Value)
	}
	return s.value, humaProblem(http.StatusUnprocessableEntity, s.err.Error(), complaints)
}

// firstComplaints validates a value from its leaves up, and stops at the first part that is wrong. Given the whole
// value, huma would word a complaint for each of its items.
func firstComplaints(registry huma.Registry, schema *huma.Schema, at *huma.PathBuffer, value any) []error {
	if schema.Ref != "" {
		schema = registry.SchemaFromRef(schema.Ref)
	}
	var complaints []error
	if items, ok := value.([]any); ok && schema.Items != nil {
		for i := 0; i < len(items) && complaints == nil; i++ {
			at.PushIndex(i)
			complaints = firstComplaints(registry, schema.Items, at, items[i])
			at.Pop()
		}
	}
	members, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if property := schema.Properties[name]; property != nil && members[name] != nil && complaints == nil {
			at.Push(name)
			complaints = firstComplaints(registry, property, at, members[name])
			at.Pop()
		}
	}
	if complaints != nil {
		return complaints
	}
	var result huma.ValidateResult
	huma.Validate(registry, schema, at, huma.ModeWriteToServer, value, &result)
	return result.Errors
}
