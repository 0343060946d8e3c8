package api

import (
	"net/http"

	"hoplog/internal/platform/proxylog"
)

func (a *api) proxyOperation() {
	register(a, operator, operatorRoute("list-untrusted-proxies", http.MethodGet, "/untrusted-proxies",
		"List proxies that are not trusted",
		"The private networks, at most 10, from which X-Forwarded-For has been ignored in the last day. "+
			proxylog.Advice,
	), func(c *call, _ *struct{}) (*reply[page[proxylog.Sighting]], error) {
		sightings, err := a.ProxyLog.Recent(c)
		return replyPage(sightings, ""), err
	})
}
