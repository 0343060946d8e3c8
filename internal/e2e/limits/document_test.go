//go:build linux

package limits

import (
	"maps"
	"path"
	"slices"
	"strings"

	"hoplog/internal/e2e/rig"
)

// document is what the tests need of the OpenAPI document.
type document struct {
	Paths      map[string]map[string]*operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	ID           string `json:"operationId"`
	Role         string `json:"x-role"`
	MaxBodyBytes int    `json:"x-max-body-bytes"`
	Tags         []string
	Parameters   []parameter
	RequestBody  struct {
		Content map[string]struct{ Schema *schema }
	}

	method, path string
}

type parameter struct {
	Name, In string
	Required bool
	Schema   *schema
}

type schema struct {
	Ref                 string `json:"$ref"`
	Type                any    // a name, or a list of one and "null"
	Format              string
	Enum                []any
	AnyOf               []*schema
	Items               *schema
	Properties          map[string]*schema
	Required            []string
	MaxLength, MaxItems int
	Maximum             *float64
}

func (s *schema) is(kind string) bool {
	kinds, _ := s.Type.([]any)
	return s.Type == kind || slices.Contains(kinds, any(kind))
}

func (s *schema) propertyNames() []string { return slices.Sorted(maps.Keys(s.Properties)) }

// body returns the schema of an operation's JSON body, or nil.
func (op *operation) body() *schema { return op.RequestBody.Content["application/json"].Schema }

func loadDocument(from rig.Caller) *document {
	var d document
	from.Get(v1 + "/openapi.json").Want(200).Decode(&d)
	for route, operations := range d.Paths {
		for method, op := range operations {
			op.method, op.path = strings.ToUpper(method), route
		}
	}
	return &d
}

func (d *document) operations() (all []*operation) {
	for _, operations := range d.Paths {
		all = slices.AppendSeq(all, maps.Values(operations))
	}
	slices.SortFunc(all, func(a, b *operation) int { return strings.Compare(a.ID, b.ID) })
	return all
}

func (d *document) resolve(s *schema) *schema {
	switch {
	case s.Ref != "":
		return d.Components.Schemas[path.Base(s.Ref)]
	case len(s.AnyOf) > 0:
		return d.resolve(s.AnyOf[0])
	}
	return s
}
