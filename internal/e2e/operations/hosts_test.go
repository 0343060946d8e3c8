package operations

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"hoplog/internal/e2e/rig"
)

func TestTheOperatorSettlesHostNamesByCommand(t *testing.T) {
	c := rig.Up(t)
	w := c.Workspace(t)
	admin := func(args ...string) string {
		return run(t, c.Command(t.Context(), "hoplog", append([]string{"admin"}, append(args, "--data", c.API.Dir)...)...))
	}
	edge := rig.Client{URL: strings.TrimSuffix(c.API.MetricsURL, "/metrics")}
	routed := func(host string) bool {
		return strings.Contains(string(edge.For(t).Get("/traefik").Want(http.StatusOK).Body), host)
	}
	for _, name := range []string{"yes.test", "no.test"} {
		w.Post("/api/v1/domains", rig.JSON{"domain": name, "root_url": destination}).Want(http.StatusCreated)
		if claims := admin("claims"); !strings.Contains(claims, fmt.Sprintf("%s\t%d\t", name, w.ID)) || routed(name) {
			t.Fatalf("%s should be listed, and get no certificate yet:\n%s", name, claims)
		}
	}
	admin("approve-domain", "yes.test", fmt.Sprint(w.ID))
	admin("reject-domain", "no.test", fmt.Sprint(w.ID))
	w.Visit("", "Host", "yes.test").WantRedirect(destination)
	w.Delete("/api/v1/domains/no.test").Want(http.StatusNotFound)

	refuse(t, c.Command(t.Context(), "hoplog", "admin", "add-host", "yes.test", "--data", c.API.Dir), "already in use")
	admin("add-host", "Printed.test")
	w.Post("/api/v1/domains", rig.JSON{"domain": "printed.test"}).Want(http.StatusConflict)
	if hosts := admin("hosts"); hosts != "printed.test\n" || !routed("printed.test") || !routed("yes.test") {
		t.Fatalf("both names should be routed, and one be the main host's: %q", hosts)
	}
	admin("remove-host", "printed.test")
	w.Post("/api/v1/domains", rig.JSON{"domain": "printed.test"}).Want(http.StatusCreated)

	admin("restored")
	if code := w.Create(rig.JSON{"url": destination, "generator": "sequential", "code_length": 6}); code[0] == '0' {
		t.Fatalf("the counter has not moved on: %s", code)
	}
}
