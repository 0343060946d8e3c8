package api

import (
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/redirect"
)

type tryRequest struct {
	Code        string         `json:"code,omitzero" doc:"Any code of a saved link. It is required without settings."`
	Domain      string         `json:"domain,omitzero" doc:"Of the saved link. The main host by default."`
	Settings    *link.Settings `json:"settings,omitzero" doc:"Tried in place of the saved ones. They are not stored."`
	HasPassword *bool          `json:"has_password,omitzero" doc:"By default, whether the saved link has one."`
	Visitor     tryVisitor     `json:"visitor,omitzero" doc:"A rule on a field that is left out does not match."`
}

type tryVisitor struct {
	link.Visitor
	Time *time.Time `json:"time,omitzero" doc:"Of the visit. Now by default."`
}

type tryResult struct {
	State        redirect.State         `json:"state" enum:"active,disabled,not_started,expired,spent"`
	AsksPassword bool                   `json:"asks_password" doc:"The visitor must first type the link's password."`
	Via          redirect.Via           `json:"via" enum:"url,rule,split,fallback,none" doc:"none means a 410 page."`
	Rule         *int                   `json:"rule" doc:"The index of the rule that matches, from 0."`
	Destinations []redirect.Destination `json:"destinations" doc:"One, none, or each variant that has a share."`
}

func (a *api) tryOperation() {
	register(a, account.Viewer, huma.Operation{
		OperationID: "try-link", Method: http.MethodPost, Path: "/urls:try", Tags: linkTag,
		Summary:          "Find out where a visitor would go",
		Description:      "Asks the code that answers real visits. It records no click and spends no cap.",
		SkipValidateBody: true,
	}, a.tryLink)
}

func (a *api) tryLink(c *call, in *struct{ Body strict[tryRequest] }) (*reply[tryResult], error) {
	request, err := in.Body.get(a)
	if err != nil {
		return nil, err
	}
	l, err := a.linkToTry(c, &request)
	if err != nil {
		return nil, err
	}
	if err := request.Visitor.Check(); err != nil {
		return nil, nestField("visitor", err)
	}
	now, hasPassword := time.Now(), l.PasswordHash != ""
	if request.Visitor.Time != nil {
		now = *request.Visitor.Time
	}
	if request.HasPassword != nil {
		hasPassword = *request.HasPassword
	}
	d, destinations := redirect.Try(l, request.Visitor.Visitor, now)
	result := tryResult{
		State: d.State, Via: d.Via, Destinations: destinations, AsksPassword: hasPassword && d.State == redirect.Active,
	}
	if d.Via == redirect.ViaRule {
		result.Rule = &d.Rule
	}
	return &reply[tryResult]{result}, nil
}

// linkToTry returns the saved link that a request names, or else a new one, with the request's settings if it has any.
func (a *api) linkToTry(c *call, request *tryRequest) (l *link.Link, err error) {
	switch {
	case request.Code != "":
		if l, err = a.findLink(c, LinkRef{Code: request.Code, Domain: request.Domain}); err != nil {
			return nil, err
		}
	case request.Settings == nil:
		return nil, fault.Field(fault.Invalid, "code", "is required, unless settings are given")
	default:
		l = &link.Link{}
	}
	if request.Settings != nil {
		l.Settings = *request.Settings
		if err := a.Links.Policy.Check(&l.Settings); err != nil {
			return nil, nestField("settings", err)
		}
	}
	return l, l.CheckWhole()
}

// nestField names the field of an error by its path from an enclosing object.
func nestField(object string, err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Field != "" {
		return fault.Field(known.Kind, object+"."+known.Field, "%s", known.Message)
	}
	return err
}
