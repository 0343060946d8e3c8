package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gofiber/fiber/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/link"
)

// Document returns the OpenAPI document.
func Document() ([]byte, error) { return json.MarshalIndent(document(), "", "  ") }

// document describes a second API that serves nothing, because huma would enforce the limits that are added to its
// schemas. The commands enforce them, with clearer messages.
func document() *huma.OpenAPI {
	described := newAPI(Config{}).huma.OpenAPI()
	for _, path := range described.Paths {
		for _, op := range []*huma.Operation{path.Post, path.Put, path.Patch, path.Delete} {
			if op == nil || op.RequestBody == nil {
				continue
			}
			op.Extensions["x-max-body-bytes"] = op.MaxBodyBytes
			if takesJSON(op) {
				stateLimits(described.Components.Schemas, op.RequestBody.Content[fiber.MIMEApplicationJSON].Schema, "")
			}
		}
	}
	return described
}

func (a *api) documentOperation() {
	encoded := sync.OnceValues(func() ([]byte, error) { return json.Marshal(document()) })
	register(a, public, huma.Operation{
		OperationID: "get-openapi", Method: http.MethodGet, Path: "/openapi.json", Tags: []string{"Reference"},
		Summary: "Get this document", Responses: produces("The OpenAPI document", fiber.MIMEApplicationJSON),
	}, func(*call, *struct{}) (*file, error) {
		body, err := encoded()
		return &file{fiber.MIMEApplicationJSON, body}, err
	})
}

// The limits of the fields of request bodies: the most characters of a text or of each text in a list, and the most
// items of a list. A key is Schema.field, Schema.* for a schema's other fields, or a field of any schema.
var (
	maxLengths = map[string]int{
		"url": link.MaxURLBytes, "fallback_url": link.MaxURLBytes, "root_url": link.MaxURLBytes,
		"not_found_url": link.MaxURLBytes, "image": link.MaxURLBytes,
		"title": link.MaxTitle, "Preview.description": link.MaxTitle, "NewShareLink.name": link.MaxTitle,
		"tag": link.MaxTag, "tags": link.MaxTag, "UTM.*": link.MaxUTM, "utm_template": link.MaxName,
		"Rule.name": link.MaxName, "Variant.name": link.MaxName, "LinkDraft.code": 30,
		"name": account.MaxName, "workspace_name": account.MaxName, "email": account.MaxEmail,
		"LinkDraft.password": links.MaxPassword, "Patch.password": links.MaxPassword,
		"password": account.MaxPassword, "new_password": account.MaxPassword,
		"NewWebhook.description": 200, "Amendment.description": 200, "Report.event": 100, "Report.external_id": 200,
	}
	maxItems = map[string]int{
		"tags": link.MaxTags, "codes": link.MaxCodes, "rules": link.MaxRules, "variants": link.MaxVariants,
		"Rule.*": 300,
	}
)

// stateLimits writes the limits into a schema and those within it. A field is named as Schema.field.
func stateLimits(registry huma.Registry, schema *huma.Schema, field string) {
	limit := func(limits map[string]int, stated **int) {
		owner, name, _ := strings.Cut(field, ".")
		for _, key := range []string{field, owner + ".*", name} {
			if n, ok := limits[key]; ok && *stated == nil {
				*stated = &n
			}
		}
	}
	switch {
	case schema.Ref != "":
		for name, property := range registry.SchemaFromRef(schema.Ref).Properties {
			stateLimits(registry, property, strings.TrimPrefix(schema.Ref, schemaPrefix)+"."+name)
		}
	case schema.Items != nil:
		limit(maxItems, &schema.MaxItems)
		stateLimits(registry, schema.Items, field)
	case schema.Type == huma.TypeString:
		limit(maxLengths, &schema.MaxLength)
	}
}
