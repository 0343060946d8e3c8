package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"hoplog/internal/platform/proxylog"
)

// forwarding reports what the running services have seen. It is only a warning, since a visitor on a private network
// can send the header too.
func (p Patient) forwarding(ctx context.Context) finding {
	sightings, err := proxylog.New(p.Pool).Recent(ctx)
	if err != nil {
		return warn(err.Error(), "See the line on Postgres.")
	}
	if len(sightings) == 0 {
		return well("no untrusted private peer has sent X-Forwarded-For in the last day")
	}
	var networks []string
	for _, sighting := range sightings {
		networks = append(networks, sighting.Network)
	}
	return warn(fmt.Sprintf("X-Forwarded-For is ignored from a peer in %s, last at %s",
		strings.Join(networks, ", "), sightings[0].SeenAt.Format(time.RFC3339)), proxylog.Advice)
}
