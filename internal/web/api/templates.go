package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/link"
)

// TemplateRef is the part of a request that names a UTM template.
type TemplateRef struct {
	Name string `path:"name"`
}

type templateBody struct {
	Name string   `json:"name"`
	UTM  link.UTM `json:"utm"`
	ETag string   `json:"etag" doc:"For If-Match."`
}

func showTemplate(t link.Template) templateBody { return templateBody{t.Name, t.UTM, t.ETag()} }

func (a *api) templateOperations() {
	tags := []string{"UTM templates"}
	register(a, account.Viewer, huma.Operation{
		OperationID: "list-utm-templates", Method: http.MethodGet, Path: "/utm-templates", Tags: tags, Summary: "List UTM templates",
	}, func(c *call, _ *struct{}) (*reply[page[templateBody]], error) {
		templates, err := a.LinkList.Templates(c, c.who.Workspace)
		items := make([]templateBody, len(templates))
		for i, template := range templates {
			items[i] = showTemplate(template)
		}
		return replyPage(items, ""), err
	})
	register(a, account.Editor, huma.Operation{
		OperationID: "save-utm-template", Method: http.MethodPut, Path: "/utm-templates/{name}", Tags: tags,
		Summary: "Create or replace a UTM template", Description: "Links copy a template, so those made from it do not change.",
	}, func(c *call, in *struct {
		TemplateRef
		IfMatch     string `header:"If-Match" doc:"Its ETag. If it has changed or is gone, the answer is 412."`
		IfNoneMatch string `header:"If-None-Match" doc:"With *, the answer is 412 if the name is taken."`
		Body        link.UTM
	},
	) (*reply[templateBody], error) {
		template := link.Template{Name: in.Name, UTM: in.Body}
		when := links.Precondition{IfMatch: in.IfMatch, IfNoneMatch: in.IfNoneMatch}
		err := a.Links.SaveTemplate(c, c.who, &template, when)
		return &reply[templateBody]{showTemplate(template)}, err
	})
	register(a, account.Editor, huma.Operation{
		OperationID: "delete-utm-template", Method: http.MethodDelete, Path: "/utm-templates/{name}", Tags: tags,
		Summary: "Delete a UTM template",
	}, func(c *call, in *TemplateRef) (*struct{}, error) {
		return nil, a.Links.DeleteTemplate(c, c.who, in.Name)
	})
}
