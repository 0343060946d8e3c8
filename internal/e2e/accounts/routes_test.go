package accounts_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
	"hoplog/internal/testenv"
)

// mark is in all the text that the victim has stored, and in no request.
const mark = "confidential"

// victim is a workspace with one of everything.
type victim struct {
	rig.Workspace
	keys    map[need]rig.Caller // the weakest caller that meets each need
	viewer  person
	revoked rig.Caller

	operatorsWriter, operatorsEditor rig.Caller // of the operator's workspace, but not operators

	code, spare, link, clickID string
	paths                      map[string]string // of the things that have ids
}

func newVictim(t *testing.T, c *rig.Cluster) victim {
	t.Helper()
	v := victim{Workspace: c.Workspace(t), paths: map[string]string{}}
	create := func(name, path string, body any, status int) {
		t.Helper()
		v.paths[name] = fmt.Sprint(path, "/", v.Post(v1+path, body).Want(status).JSON()["id"])
	}
	v.Patch(v1+"/workspace", rig.JSON{"name": mark}).Want(200)
	v.viewer = member(t, c, v.Caller, "viewer")
	v.viewer.Patch(v1+"/me", rig.JSON{"name": mark}).Want(200)
	v.paths["member"] = "/members/" + v.viewer.User.ID
	v.paths["user"], v.paths["workspace"] = "/operator/users/"+v.viewer.User.ID, fmt.Sprint("/operator/workspaces/", v.ID)
	_, reader := newKey(t, c, v.Caller, "read")
	_, writer := newKey(t, c, v.Caller, "write")
	v.keys = map[need]rig.Caller{
		nothing: stranger(t, c), anyone: reader, asViewer: reader, asEditor: writer, asOwner: v.Caller,
		asPerson: member(t, c, v.Caller, "viewer").Caller,
	}
	v.keys[asOperator] = c.Admin.For(t)
	_, v.operatorsWriter = newKey(t, c, v.keys[asOperator], "write")
	v.operatorsEditor = member(t, c, v.keys[asOperator], "editor").Caller
	_, token := invite(v.keys[asOperator], rig.JSON{"role": "owner"}) // only an operator can create a workspace
	v.keys[asPerson].Post(v1+"/join", rig.JSON{"token": token}).Want(200)
	v.keys[asPerson].Patch(v1+"/session", rig.JSON{"workspace": fmt.Sprint(v.ID)}).Want(200)
	var id string
	id, v.revoked = newKey(t, c, v.Caller, "admin")
	v.Delete(v1 + "/keys/" + id).Want(204)
	create("key", "/keys", rig.JSON{"name": mark, "scope": "read"}, 201)
	create("invitation", "/invitations", rig.JSON{"role": "viewer", "email": mark + "@example.com"}, 201)

	secretURL := "https://example.com/" + mark
	v.AddDomain(rig.JSON{"domain": "victim.test", "root_url": secretURL})
	for _, claimed := range []string{"yes.test", "no.test"} {
		v.Post(v1+"/domains", rig.JSON{"domain": claimed}).Want(201)
	}
	v.Put(v1+"/utm-templates/spring", rig.JSON{"source": mark}).Want(200)
	link := v.Post(v1+"/urls", rig.JSON{"url": secretURL, "title": mark, "tags": []string{mark, "sale"}, "track_conversions": true}).Want(201).JSON()
	v.code, v.link, v.spare = link["code"].(string), link["id"].(string), v.Shorten(secretURL)
	target, err := url.Parse(v.Visit(v.code, "Referer", "https://"+mark+".test/").Want(302).Location())
	testenv.Must(t, err)
	v.clickID = target.Query().Get("hoplog_id")
	v.AwaitClicks(v.code, 1)
	create("erasure", "/erasures", rig.JSON{"code": v.spare}, 200)

	v.paths["share"], v.keys[asReader] = share(t, c, v.Caller, mark)

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	v.paths["receiver"] = receiver.URL
	create("webhook", "/webhooks", rig.JSON{"url": receiver.URL + "/" + mark, "events": []string{"link.deleted"}}, 201)
	v.paths["delivery"] = fmt.Sprint("/deliveries/", v.Post(v1+v.paths["webhook"]+"/test", nil).Want(202).JSON()["id"])
	testenv.Eventually(t, func() error {
		if v.Get(v1 + v.paths["webhook"]).Want(200).JSON()["pending"] != 0.0 {
			return errors.New("the test event is not delivered")
		}
		return nil
	})
	return v
}

// share shares a whole workspace's report, and returns the share's path and a reader who has its token.
func share(t *testing.T, c *rig.Cluster, by rig.Caller, name string) (path string, reader rig.Caller) {
	t.Helper()
	var made struct{ ID, URL string }
	by.Post(v1+"/shares", rig.JSON{"name": name}).Want(201).Decode(&made)
	_, token, _ := strings.Cut(made.URL, "#")
	reader = stranger(t, c)
	reader.Headers = append(reader.Headers, "Hoplog-Share", token)
	return "/shares/" + made.ID, reader
}

// cases are in an order in which they all work for the victim: a thing is deleted after its last use.
func (v victim) cases() []routeCase {
	type J = rig.JSON
	link, hook, delivery := "/urls/"+v.code, v.paths["webhook"], v.paths["webhook"]+v.paths["delivery"]
	destination, name := J{"url": "https://example.com/new"}, J{"name": "New"}
	claims := fmt.Sprint("/operator/domain-claims/", v.ID)
	items := func(item J) J { return J{"items": []J{item}} }
	guess := J{"token": "guess", "email": "eve@example.com", "password": password}
	cases := []routeCase{
		{"GET /openapi.json", nothing, "", nil, 200},
		{"GET /setup", nothing, "", nil, 200},
		{"POST /setup", nothing, "", guess, 404},
		{"POST /join", nothing, "", guess, 404},
		{"POST /join:preview", nothing, "", J{"token": "guess"}, 404},
		{"POST /session", nothing, "", J{"email": v.viewer.User.Email, "password": "a guess"}, 401},
		{"GET /me", anyone, "", nil, 200},

		{"GET /urls", asViewer, "", nil, 200},
		{"GET /urls", asViewer, "/urls?sort=clicks&tag=sale", nil, 200},
		{"GET /urls", asViewer, "/urls?q=" + v.code, nil, 200},
		{"GET /urls", asViewer, "/urls?ids=" + v.link, nil, 200},
		{"GET /tags", asViewer, "", nil, 200},
		{"GET /qr", asViewer, "/qr?code=" + v.code, nil, 200},
		{"POST /urls", asEditor, "", destination, 201},
		{"POST /urls", asEditor, "", J{"url": "https://example.com/", "utm_template": "spring"}, 422},
		{"GET /urls/{code}", asViewer, link, nil, 404},
		{"GET /urls/{code}/history", asViewer, link + "/history", nil, 404},
		{"POST /urls/{code}/reset-cap", asEditor, link + "/reset-cap", nil, 404},
		{"GET /urls/{code}/qr", asViewer, link + "/qr", nil, 404},
		{"POST /urls:try", asViewer, "", J{"code": v.code}, 404},
		{"PATCH /urls/{code}", asEditor, link, destination, 404},
		{"PUT /urls/{code}", asEditor, link, destination, 409},
		{"PUT /urls/{code}", asEditor, "/urls/launch?domain=victim.test", destination, 422},
		{"DELETE /urls/{code}", asEditor, "/urls/launch?domain=victim.test", nil, 404},
		{"POST /urls:batch", asEditor, "", items(destination), 200},
		{"PATCH /urls:batch", asEditor, "", items(J{"code": v.code, "patch": J{"title": "New"}}), 200},
		{"DELETE /urls:batch", asEditor, "", items(J{"code": v.spare}), 200},

		{"GET /urls/{code}/stats", asViewer, link + "/stats", nil, 404},
		{"GET /stats/links", asViewer, "/stats/links?ids=" + v.link, nil, 200},
		{"POST /conversions", asEditor, "", J{"click_id": v.clickID, "event": "sale"}, 422},
		{"GET /erasures/{id}", asOwner, v.paths["erasure"], nil, 404},

		{"GET /shared", asReader, "", nil, 200},
		{"GET /shared/stats", asReader, "/shared/stats?link=" + v.link, nil, 200},
		{"GET /shared/stats/timeseries", asReader, "/shared/stats/timeseries?link=" + v.link, nil, 200},
		{"GET /shared/stats/breakdown", asReader, "/shared/stats/breakdown?by=referrer&link=" + v.link, nil, 200},
		{"GET /shares", asEditor, "", nil, 200},
		{"POST /shares", asEditor, "", J{"name": "New", "code": v.code}, 404},
		{"DELETE /shares/{id}", asEditor, v.paths["share"], nil, 404},

		{"GET /exports", asViewer, "/exports?format=csv", nil, 200},
		{"GET /exports", asViewer, "/exports?format=ndjson", nil, 200},
		{"POST /imports", asEditor, "", "code,url\n" + v.code + ",https://example.com/new\n", 200},

		{"GET /domains", asViewer, "", nil, 200},
		{"POST /domains/{domain}/verify", asOwner, "/domains/victim.test/verify", nil, 404},
		{"PATCH /domains/{domain}", asOwner, "/domains/victim.test", J{"root_url": "https://example.com/"}, 404},
		{"DELETE /domains/{domain}", asOwner, "/domains/victim.test", nil, 404},
		{"POST /domains", asOwner, "", J{"domain": "victim.test"}, 409},
		{"GET /utm-templates", asViewer, "", nil, 200},
		{"DELETE /utm-templates/{name}", asEditor, "/utm-templates/spring", nil, 404},
		{"PUT /utm-templates/{name}", asEditor, "/utm-templates/spring", J{"source": "new"}, 200},

		{"GET /webhooks", asOwner, "", nil, 200},
		{"POST /webhooks", asOwner, "", J{"url": v.paths["receiver"], "events": []string{"conversions.recorded"}}, 201},
		{"GET /webhooks/{id}", asOwner, hook, nil, 404},
		{"PATCH /webhooks/{id}", asOwner, hook, J{"description": "New"}, 404},
		{"POST /webhooks/{id}/secret", asOwner, hook + "/secret", nil, 404},
		{"POST /webhooks/{id}/test", asOwner, hook + "/test", nil, 404},
		{"GET /webhooks/{id}/deliveries", asOwner, hook + "/deliveries", nil, 404},
		{"GET /webhooks/{id}/deliveries/{delivery}", asOwner, delivery, nil, 404},
		{"POST /webhooks/{id}/deliveries/{delivery}/retry", asOwner, delivery + "/retry", nil, 404},
		{"DELETE /webhooks/{id}", asOwner, hook, nil, 404},

		{"PATCH /workspace", asOwner, "", name, 200},
		{"GET /keys", asOwner, "", nil, 200},
		{"POST /keys", asOwner, "", J{"name": "New", "scope": "admin"}, 201},
		{"DELETE /keys/{id}", asOwner, v.paths["key"], nil, 404},
		{"GET /invitations", asOwner, "", nil, 200},
		{"POST /invitations", asOwner, "", J{"role": "owner"}, 201},
		{"DELETE /invitations/{id}", asOwner, v.paths["invitation"], nil, 404},
		{"GET /members", asViewer, "", nil, 200},
		{"PATCH /members/{id}", asOwner, v.paths["member"], J{"role": "editor"}, 404},
		{"DELETE /members/{id}", asOwner, v.paths["member"], nil, 404},

		{"GET /operator/untrusted-proxies", asOperator, "", nil, 403},
		{"GET /operator/domain-claims", asOperator, "", nil, 403},
		{"POST /operator/domain-claims/{workspace}/{domain}/approve", asOperator, claims + "/yes.test/approve", nil, 403},
		{"DELETE /operator/domain-claims/{workspace}/{domain}", asOperator, claims + "/no.test", nil, 403},
		{"GET /operator/users", asOperator, "", nil, 403},
		{"POST /operator/users/{id}/disable", asOperator, v.paths["user"] + "/disable", nil, 403},
		{"POST /operator/users/{id}/enable", asOperator, v.paths["user"] + "/enable", nil, 403},
		{"DELETE /operator/users/{id}", asOperator, v.paths["user"], nil, 403},
		{"GET /operator/workspaces", asOperator, "", nil, 403},
		{"POST /operator/workspaces/{id}/disable", asOperator, v.paths["workspace"] + "/disable", nil, 403},
		{"POST /operator/workspaces/{id}/enable", asOperator, v.paths["workspace"] + "/enable", nil, 403},

		// Only the first of these can name anything but its caller.
		{"PATCH /session", asPerson, "", J{"workspace": fmt.Sprint(v.ID)}, 404},
		{"PATCH /me", asPerson, "", name, 0},
		{"PUT /me/password", asPerson, "", J{"current_password": password, "new_password": "new " + password}, 0},
		{"POST /workspace:leave", asPerson, "", nil, 0},
		{"POST /workspaces", asPerson, "", name, 403},
		{"DELETE /session", asPerson, "", nil, 0},
	}
	for _, report := range []string{"/stats?", "/stats/timeseries?", "/stats/breakdown?by=referrer&", "/stats/breakdown?by=link&", "/stats/clicks?", "/stats/recent?", "/stats/live?recent=10&"} {
		route, _, _ := strings.Cut("GET "+report, "?")
		cases = append(cases,
			routeCase{route, asViewer, report, nil, 200},
			routeCase{route, asViewer, report + "tag=sale", nil, 200},
			routeCase{route, asViewer, report + "link=" + v.link, nil, 200},
			routeCase{route, asViewer, report + "code=" + v.code, nil, 404})
	}
	return append(cases,
		routeCase{"POST /erasures", asOwner, "", J{"link_id": v.link}, 200},
		routeCase{"POST /erasures", asOwner, "", J{"code": v.code}, 404},
		routeCase{"DELETE /urls/{code}", asEditor, link, nil, 404},
		routeCase{"DELETE /operator/workspaces/{id}", asOperator, v.paths["workspace"], nil, 403})
}
