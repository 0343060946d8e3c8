package links_test

import (
	"fmt"
	"testing"

	"hoplog/internal/e2e/rig"
)

const tryPath = urls + ":try"

// try returns a line of what the API says: state, password, via, rule and destinations.
func try(w rig.Workspace, request rig.JSON) string {
	var result struct {
		State        string
		AsksPassword bool `json:"asks_password"`
		Via          string
		Rule         any
		Destinations []struct {
			Name, URL string
			Share     float64
		}
	}
	w.Post(tryPath, request).Want(200).Decode(&result)
	return fmt.Sprint(result)
}

func TestTryingALinkAgreesWithVisitingIt(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	code := w.Create(rig.JSON{
		"url": "example.com/nobody", "utm": rig.JSON{"source": "x"}, "max_clicks": 2,
		"starts_at": "2020-01-01T00:00:00Z", "expires_at": "2100-01-01T00:00:00Z",
		"rules": []rig.JSON{
			{
				"url": "example.com/night", "countries": []string{"JP"},
				"from": "22:00", "until": "06:00", "tz": "Asia/Tokyo",
			},
			{
				"url": "example.com/ios",
				"os":  []string{"iOS"}, "devices": []string{"mobile"}, "languages": []string{"de"},
			},
		},
		"variants": []rig.JSON{
			{"url": "example.com/a", "weight": 3}, {"url": "example.com/never", "weight": 0},
			{"url": "example.com/c", "weight": 1},
		},
	})
	as := func(visitor rig.JSON) string { return try(w, rig.JSON{"code": code, "visitor": visitor}) }
	const split = "{active false split <nil> [{A https://example.com/a?utm_source=x 0.75} " +
		"{C https://example.com/c?utm_source=x 0.25}]}"
	const ios = "https://example.com/ios?utm_source=x"
	same(t, "anyone", as(rig.JSON{}), split)
	same(t, "by day", as(rig.JSON{"country": "jp", "time": "2030-01-01T03:00:00Z"}), split)
	same(t, "by night", as(rig.JSON{"country": "jp", "time": "2030-01-01T14:00:00Z"}),
		"{active false rule 0 [{rule 1 https://example.com/night?utm_source=x 1}]}")
	same(t, "a phone", as(rig.JSON{"device": "Mobile", "os": "ios", "language": "de-AT"}),
		"{active false rule 1 [{rule 2 "+ios+" 1}]}")
	same(t, "too early", as(rig.JSON{"time": "2019-01-01T00:00:00Z"}), "{not_started false none <nil> []}")
	same(t, "too late", as(rig.JSON{"time": "2100-01-01T00:00:00Z"}), "{expired false none <nil> []}")

	for range 2 { // the tries have spent nothing
		w.Visit(code, "User-Agent", iPhone, "Accept-Language", "de-AT").WantRedirect(ios)
	}
	w.AwaitClicks(code, 2)
	same(t, "spent", as(rig.JSON{}), "{spent false none <nil> []}")
}

func TestUnsavedSettingsCanBeTried(t *testing.T) {
	w := rig.Up(t).Workspace(t)
	same(t, "a new link", try(w, rig.JSON{"settings": rig.JSON{"url": "example.com"}, "has_password": true}),
		"{active true url <nil> [{ https://example.com/ 1}]}")
	disabled := rig.JSON{"url": "a.example", "disabled": true, "fallback_url": "b.example"}
	same(t, "disabled", try(w, rig.JSON{"settings": disabled}), "{disabled false none <nil> []}")

	code := w.Create(rig.JSON{"url": secret, "max_clicks": 5})
	w.Visit(code).Want(302)
	w.Patch(urls+"/"+code, rig.JSON{"password": "open"}).Want(200)
	with := func(places int) string {
		settings := rig.JSON{"url": "a.example", "max_clicks": places, "fallback_url": "b.example"}
		return try(w, rig.JSON{"code": code, "settings": settings})
	}
	same(t, "room left", with(2), "{active true url <nil> [{ https://a.example/ 1}]}")
	same(t, "a lower cap", with(1), "{spent false fallback <nil> [{fallback https://b.example/ 1}]}")
	same(t, "what is stored", w.Get(urls + "/" + code).JSON()["url"], secret)

	refused(t, w.Post(tryPath, rig.JSON{}), 422, "code")
	refused(t, w.Post(tryPath, rig.JSON{"code": code, "visitor": rig.JSON{"country": "Germany"}}),
		422, "visitor.country")
	refused(t, w.Post(tryPath, rig.JSON{"settings": rig.JSON{"url": "javascript:x"}}), 422, "settings.url")
}
