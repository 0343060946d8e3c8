// Package upgrade tests today's programs against those of the releases: what a release has stored must open whole, and
// the two must work side by side during a rolling upgrade.
package upgrade
