// Package edge tells Traefik which domains need a certificate: those that were added to Hoplog, and no others.
package edge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"hoplog/internal/link"
)

// retryEvery stays within Let's Encrypt's five failed validations an hour.
const retryEvery = 20 * time.Minute

type object = map[string]any

// Provider answers Traefik's HTTP provider with routers for each live domain and each former name of the main host. They
// use the services and the middlewares of deploy/traefik/routes.yml, which has the routers of the main host itself.
func Provider(pool *pgxpool.Pool, site link.Site) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Traefik asks for missing certificates only when its configuration changes. This changes it now and then, for a
		// domain that was added before its DNS record.
		priority := 10 + time.Now().Unix()/int64(retryEvery.Seconds())%2
		routers := object{}
		var host string
		var former bool
		rows, _ := pool.Query(r.Context(), `
			SELECT * FROM (SELECT host, false FROM domains UNION ALL SELECT host, true FROM main_hosts) AS hosts
			WHERE host <> $1`, link.Hostname(site.Host))
		_, err := pgx.ForEachRow(rows, []any{&host, &former}, func() error {
			routers[host] = object{
				"rule": fmt.Sprintf("Host(%q)", host), "service": "redirectors@file", "priority": priority,
				"middlewares": []string{"throttle@file", "retry@file"}, "tls": object{"certResolver": "acme"},
			}
			if former {
				routers[host+"+api"] = object{
					"rule":    fmt.Sprintf("Host(%q) && PathRegexp(`^/(api|app)(/|$)`)", host),
					"service": "api@file", "priority": 20, "middlewares": []string{"throttle@file"}, "tls": object{},
				}
			}
			return nil
		})
		if err != nil {
			http.Error(w, "Postgres does not answer", http.StatusServiceUnavailable) // Traefik keeps what it has
			return
		}
		config := object{}
		if len(routers) > 0 { // Traefik refuses an empty section
			config["http"] = object{"routers": routers}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(config)
	})
}
