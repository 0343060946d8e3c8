package links

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hoplog/internal/link"
)

// Few letters and short texts make codes meet often.
var (
	stems    = []string{"ab", "aB", "AB"}
	suffixes = []string{"", ".", ")", "/", "+", ".+", "+.", "++", ").", "+)+"}
)

// landing is where a visit ends: a link's destination, its preview page, or with no link the 404 page.
type landing struct {
	workspace, link uint64
	preview         bool
}

func (u *unit) land(visited string) landing {
	if row := u.match("", visited); row != nil {
		return landing{row.workspace, row.link, false}
	}
	if code, ok := strings.CutSuffix(visited, link.PreviewSuffix); ok {
		if row := u.match("", code); row != nil {
			return landing{row.workspace, row.link, true}
		}
	}
	return landing{}
}

func TestAddingACodeNeverChangesWhereAnotherWorkspacesSpellingGoes(t *testing.T) {
	var codes, visits []string
	for _, stem := range stems {
		for _, suffix := range suffixes {
			codes = append(codes, stem+suffix)
			visits = append(visits, stem+suffix, stem+suffix+"+", stem+suffix+"!", "Ab"+suffix)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		u := &unit{codes: map[string][]*codeRow{}}
		var links []*link.Link
		firstOwner := map[string]uint64{} // of each spelling that has ever redirected
		for id := range uint64(40) {
			if len(links) > 0 && rapid.IntRange(0, 3).Draw(t, "delete") == 0 {
				i := rapid.IntRange(0, len(links)-1).Draw(t, "link")
				u.releaseCodes(links[i])
				links = slices.Delete(links, i, i+1)
			}
			l := &link.Link{ID: id + 1, Workspace: rapid.Uint64Range(1, 3).Draw(t, "workspace")}
			l.Codes = []string{rapid.SampledFrom(codes).Draw(t, "code")}
			if rapid.IntRange(0, 3).Draw(t, "alias") == 0 {
				l.Aliases = l.Codes
			}
			if u.obstacle(l, l.Code()) != nil {
				continue
			}
			before := column(visits, u.land)
			u.claimCodes(l)
			links = append(links, l)

			if got := u.land(l.Code()); got.link != l.ID || got.preview {
				t.Fatalf("the new code %q leads to %+v", l.Code(), got)
			}
			for i, visited := range visits {
				now := u.land(visited)
				if was := before[i]; was.workspace != 0 && was.workspace != l.Workspace && now != was {
					t.Fatalf("%q led to %+v, and after workspace %d added %q it leads to %+v", visited, was, l.Workspace, l.Code(), now)
				}
				if now.link == 0 || now.preview {
					continue
				}
				if firstOwner[visited] == 0 {
					firstOwner[visited] = now.workspace
				} else if firstOwner[visited] != now.workspace {
					t.Fatalf("%q has passed from workspace %d to %d", visited, firstOwner[visited], now.workspace)
				}
			}
		}
	})
}
