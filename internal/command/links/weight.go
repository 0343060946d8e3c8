package links

import "hoplog/internal/link"

// Weight estimates how long some work holds the write lock. Its unit is the time to store one more byte of a link.
const (
	// maxWeight is what one workspace may start in one transaction: 1,000 plain creates, or some tens of milliseconds.
	// The item that passes it is the workspace's last in that transaction.
	maxWeight = 640 << 10
	// sharedWeight takes its place while several workspaces write. Small transactions cost more for each link.
	sharedWeight = maxWeight / 8

	roundTripWeight = 4 << 10
	keyWeight       = 50 // of looking up one code or host
)

// weightOf is that of storing a link. The first words of its texts also go into the search index, which costs more.
func weightOf(l *link.Link) int {
	return l.Size() + 3*min(len(l.URL)+len(l.Title), 750)
}

// weighWrite adds the weight of writing a link, and its messages to webhooks.
func (u *unit) weighWrite(l *link.Link) {
	const largestCopy = 4096 // the webhooks of a workspace share one copy of a larger link
	u.weight += weightOf(l)
	if webhooks := u.workspaces[l.Workspace].webhooks; webhooks > 0 {
		u.weight += l.Size() + webhooks*min(l.Size(), largestCopy)
	}
}

// within runs one item of a call and charges its weight to the workspace. If the workspace has used up its share of the
// transaction, it runs nothing and returns false: the item is left for a later one.
func (u *unit) within(workspace uint64, item func()) bool {
	if u.spent[workspace] >= u.share {
		return false
	}
	before := u.weight
	item()
	u.spent[workspace] += u.weight - before
	return true
}
