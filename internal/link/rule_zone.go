package link

import (
	"path"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // a rule's zone must load on every redirector, whatever its system has
)

// zones holds each zone that has been loaded, by name. Loading one reads a file, and makes several kilobytes.
var zones sync.Map

// zonePattern leaves out what only some systems have: posix/ and right/ zones, localtime, and other paths to a file.
var zonePattern = regexp.MustCompile(`^[A-Z][\w+-]*(/[\w+-]+)*$`)

// Zone returns the zone of the rule's weekdays and hours. All rules in one zone share it.
func (r *Rule) Zone() (*time.Location, error) {
	if r.TZ == "" {
		return time.UTC, nil
	}
	name := path.Clean(r.TZ) // the first release stored any spelling of a zone's path
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}

// hasPortableZone reports whether the rule's zone means the same on every machine.
func (r *Rule) hasPortableZone() bool {
	if r.TZ != "" && (r.TZ == "Local" || !zonePattern.MatchString(r.TZ)) {
		return false
	}
	_, err := r.Zone()
	return err == nil
}
