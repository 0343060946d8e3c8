package api

import (
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/command/webhooks"
	"hoplog/internal/link"
)

type newWebhook struct {
	URL         string   `json:"url" example:"https://example.com/hook"`
	Events      []string `json:"events" example:"[\"link.created\"]" doc:"Of link.created, link.updated, link.deleted, clicks.recorded and conversions.recorded."`
	Description string   `json:"description,omitzero" doc:"At most 200 characters."`
}

type webhookWithSecret struct {
	webhooks.Webhook
	Secret string `json:"secret" doc:"Signs the messages. Shown only now."`
}

type deliveryWithPayload struct {
	webhooks.Delivery
	Payload json.RawMessage `json:"payload" doc:"The body that the receiver gets."`
}

type deliveriesInput struct {
	IDRef
	Status string `query:"status" enum:"pending,delivered,failed,failing" doc:"failing is failed, or pending after an attempt that failed."`
	IDPage
}

type deliveryRef struct {
	IDRef
	Delivery rowID `path:"delivery"`
}

// LinkPresenter returns what gives a link the form that the API shows, for webhooks.
func LinkPresenter(site link.Site) func(*link.Link) any {
	a := &api{Config: Config{Site: site}}
	return func(l *link.Link) any { return a.linkBody(l) }
}

func (a *api) webhookOperations() {
	tags := []string{"Webhooks"}
	register(a, account.Owner, huma.Operation{
		OperationID: "list-webhooks", Method: http.MethodGet, Path: "/webhooks", Tags: tags, Summary: "List webhooks",
	}, func(c *call, _ *struct{}) (*reply[page[webhooks.Webhook]], error) {
		hooks, err := a.Webhooks.List(c, c.who.Workspace)
		return replyPage(hooks, ""), err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "create-webhook", Method: http.MethodPost, Path: "/webhooks", Tags: tags, Summary: "Create a webhook",
		Description: "Its messages follow the Standard Webhooks specification.", DefaultStatus: http.StatusCreated,
	}, func(c *call, in *struct{ Body newWebhook }) (*reply[webhookWithSecret], error) {
		hook, secret, err := a.Webhooks.Create(c, c.who, in.Body.URL, in.Body.Description, in.Body.Events)
		return &reply[webhookWithSecret]{webhookWithSecret{hook, secret}}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "get-webhook", Method: http.MethodGet, Path: "/webhooks/{id}", Tags: tags, Summary: "Get a webhook",
	}, func(c *call, in *IDRef) (*reply[webhooks.Webhook], error) {
		hook, err := a.Webhooks.Get(c, c.who.Workspace, in.ID.number())
		return &reply[webhooks.Webhook]{hook}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "edit-webhook", Method: http.MethodPatch, Path: "/webhooks/{id}", Tags: tags, Summary: "Edit a webhook",
		Description: "Giving a url, or enabling it, retries all waiting messages at once.",
	}, func(c *call, in *struct {
		IDRef
		Body webhooks.Amendment
	},
	) (*reply[webhooks.Webhook], error) {
		hook, err := a.Webhooks.Update(c, c.who, in.ID.number(), in.Body)
		return &reply[webhooks.Webhook]{hook}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "delete-webhook", Method: http.MethodDelete, Path: "/webhooks/{id}", Tags: tags, Summary: "Delete a webhook",
	}, func(c *call, in *IDRef) (*struct{}, error) {
		return nil, a.Webhooks.Delete(c, c.who.Workspace, in.ID.number())
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "rotate-webhook-secret", Method: http.MethodPost, Path: "/webhooks/{id}/secret", Tags: tags,
		Summary: "Make a new signing secret", Description: "For 24 hours, messages are signed with the old one too.",
	}, func(c *call, in *IDRef) (*reply[webhookWithSecret], error) {
		hook, secret, err := a.Webhooks.RotateSecret(c, c.who.Workspace, in.ID.number())
		return &reply[webhookWithSecret]{webhookWithSecret{hook, secret}}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "test-webhook", Method: http.MethodPost, Path: "/webhooks/{id}/test", Tags: tags,
		Summary: "Send a test event", DefaultStatus: http.StatusAccepted,
	}, func(c *call, in *IDRef) (*reply[webhooks.Delivery], error) {
		delivery, err := a.Webhooks.Test(c, c.who.Workspace, in.ID.number())
		return &reply[webhooks.Delivery]{delivery}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "list-deliveries", Method: http.MethodGet, Path: "/webhooks/{id}/deliveries", Tags: tags,
		Summary: "List a webhook's deliveries", Description: "Newest first.",
	}, a.listDeliveries)
	register(a, account.Owner, huma.Operation{
		OperationID: "get-delivery", Method: http.MethodGet, Path: "/webhooks/{id}/deliveries/{delivery}", Tags: tags,
		Summary: "Get a delivery and its message",
	}, func(c *call, in *deliveryRef) (*reply[deliveryWithPayload], error) {
		delivery, payload, err := a.Webhooks.Delivery(c, c.who.Workspace, in.ID.number(), in.Delivery.number())
		return &reply[deliveryWithPayload]{deliveryWithPayload{delivery, payload}}, err
	})
	register(a, account.Owner, huma.Operation{
		OperationID: "retry-delivery", Method: http.MethodPost, Path: "/webhooks/{id}/deliveries/{delivery}/retry", Tags: tags,
		Summary: "Send a message again", DefaultStatus: http.StatusAccepted,
	}, func(c *call, in *deliveryRef) (*reply[webhooks.Delivery], error) {
		delivery, err := a.Webhooks.Retry(c, c.who.Workspace, in.ID.number(), in.Delivery.number())
		return &reply[webhooks.Delivery]{delivery}, err
	})
}

func (a *api) listDeliveries(c *call, in *deliveriesInput) (*reply[page[webhooks.Delivery]], error) {
	found, err := a.Webhooks.Deliveries(c, c.who.Workspace, in.ID.number(), in.Status, in.Cursor.number(), in.Limit+1)
	return replyIDPage(found, in.IDPage, func(d webhooks.Delivery) uint64 { return d.ID }), err
}
