package links

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/fault"
	"hoplog/internal/link"
)

// mergeActor is who a link's history says has moved it to the main host.
const mergeActor = "operator"

// RecordMainHost remembers the name of the main host, so that the name goes on serving its links after a move. If the
// name is a workspace's domain, the domain is merged into the main host: its links move there, with their codes.
//
// Where the main host has a code already, the main host wins, and the moved link gives the code up. That would send the
// operator's own printed links elsewhere, so a move onto the operator's own domain is refused until no codes conflict.
func (s *Service) RecordMainHost(ctx context.Context) error {
	host := link.Hostname(s.Site.Host)
	if s.Site.Guessed || link.IsBareHost(host) {
		return nil
	}
	var recorded, operators bool
	var owner uint64
	err := s.Pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM main_hosts WHERE host = $1), coalesce(workspace_id, 0),
		       coalesce(workspace_id = first_workspace, false)
		FROM installation LEFT JOIN domains ON host = $1`, host).Scan(&recorded, &owner, &operators)
	if err != nil {
		return fmt.Errorf("looking up the main host: %w", err)
	}
	if !recorded && operators {
		if err := s.checkMergeable(ctx, owner, host); err != nil {
			return err
		}
	}
	if !recorded {
		err = s.write(ctx, 0, func(_ context.Context, u *unit) error {
			u.addMainHost(host)
			return nil
		})
	}
	// From here on, the domain takes no new links, and redirectors look for a code on both.
	for err == nil && owner != 0 {
		owner, err = s.merge(ctx, owner, host)
	}
	return err
}

func (u *unit) addMainHost(host string) {
	u.batch.Queue(`INSERT INTO main_hosts VALUES ($1) ON CONFLICT DO NOTHING`, host)
	u.batch.Queue(`DELETE FROM domain_claims WHERE host = $1`, host)
	// Codes that were given up on that name may be in print, so they stay with their workspaces on the main host too.
	u.batch.Queue(`
		INSERT INTO codes SELECT workspace_id, NULL, alias, substr(key, length($1) + 1), code FROM codes
		WHERE `+keysOnDomain+` AND link_id IS NULL ON CONFLICT DO NOTHING`, host)
	u.announceHost(host)
}

// onMainHost returns a copy of a link on the main host, without the codes that are taken there, and those codes.
func (u *unit) onMainHost(ctx context.Context, old *link.Link) (moved *link.Link, taken []string, err error) {
	moved = new(*old)
	moved.Domain = ""
	u.wantCodes(appendRivalKeys(nil, "", old.Codes)...)
	if err := u.flush(ctx); err != nil {
		return nil, nil, err
	}
	for _, code := range old.Codes {
		if u.obstacle(moved, code) != nil {
			taken = append(taken, code)
		}
	}
	isTaken := func(code string) bool { return slices.Contains(taken, code) }
	moved.Codes = slices.DeleteFunc(slices.Clone(old.Codes), isTaken)
	moved.Aliases = slices.DeleteFunc(slices.Clone(old.Aliases), isTaken)
	return moved, taken, nil
}

func (s *Service) checkMergeable(ctx context.Context, owner uint64, host string) error {
	const shown = 20
	var conflicts []string
	err := s.eachLink(ctx, owner, &host, func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error) {
		_, taken, err := u.onMainHost(ctx, old)
		conflicts = append(conflicts, taken...)
		return old, err
	})
	if err != nil || len(conflicts) == 0 {
		return err
	}
	return fault.New(fault.Conflict, "%s is a domain with links of its own, and %d of its codes are taken on the main "+
		"host too, such as %s. One link of each pair would lead elsewhere. Start with the earlier base URL, and take "+
		"each of those codes from one of its two links", host, len(conflicts),
		strings.Join(conflicts[:min(len(conflicts), shown)], ", "))
}

// merge moves a domain's links to the main host, and removes the domain. It returns the owner if links are left.
func (s *Service) merge(ctx context.Context, owner uint64, host string) (uint64, error) {
	s.Log.Warn("a domain has become the main host: moving its links there", "domain", host, "workspace", owner)
	err := s.eachLink(ctx, owner, &host, func(ctx context.Context, u *unit, old *link.Link) (*link.Link, error) {
		if old.Domain != host {
			return old, nil // another process has moved it
		}
		moved, taken, err := u.onMainHost(ctx, old)
		if err != nil {
			return nil, err
		}
		if len(moved.Codes) == 0 {
			moved.Codes = []string{rand.Text()[:12]} // 60 random bits, which no code shares
		}
		if len(taken) > 0 {
			s.Log.Warn("a moved link has lost codes to the main host", "lost", taken, "code", moved.Code(), "workspace", owner)
		}
		changes := diff(old, moved)
		changes["domain"] = link.Change{From: host, To: nil}
		return u.revise(mergeActor, old, moved, changes)
	})
	if err != nil {
		return owner, err
	}
	err = s.write(ctx, 0, func(ctx context.Context, u *unit) error {
		if left, err := u.hasLinks(ctx, host); err != nil || left {
			return err
		}
		u.batch.Queue(`DELETE FROM domains WHERE host = $1`, host)
		u.announceHost(host)
		owner = 0
		return nil
	})
	return owner, err
}

// MainHosts returns every name that the main host has had, its present one included.
func (s *Service) MainHosts(ctx context.Context) ([]string, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT host FROM main_hosts ORDER BY host`)
	hosts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("listing the names of the main host: %w", err)
	}
	return hosts, nil
}

// AddMainHost makes one more name serve the main host's links, such as one that was never the base URL.
func (s *Service) AddMainHost(ctx context.Context, name string) error {
	return s.writeDomain(ctx, 0, name, func(_ context.Context, u *unit, host string) error {
		u.addMainHost(host)
		return u.checkFree(host)
	})
}

// RemoveMainHost stops a former name of the main host from serving its links, and frees it to be added as a domain.
func (s *Service) RemoveMainHost(ctx context.Context, name string) error {
	host, err := link.ParseHost("host", name)
	if err != nil {
		return err
	}
	return s.write(ctx, 0, func(ctx context.Context, u *unit) error {
		u.wantHosts(host)
		if err := u.flush(ctx); err != nil {
			return err
		}
		if !u.hosts[host].main {
			return fault.New(fault.NotFound, "%s is not a name of the main host", host)
		}
		u.batch.Queue(`DELETE FROM main_hosts WHERE host = $1`, host)
		u.announceHost(host)
		return nil
	})
}
