// Package geo finds the place of an address in a local MMDB file. It reads MaxMind's layout, which may have regions
// and cities, and the flat one that has only a country_code. It never uses the network.
package geo

import (
	"fmt"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"

	"github.com/oschwald/maxminddb-golang/v2"
)

// Place is where an address is. What is unknown is empty.
type Place struct {
	Country string // ISO 3166-1 alpha-2, in upper case
	Region  string // in English
	City    string // in English
}

// DB is a database of places. It is safe for concurrent use, and needs no closing. In the zero DB every place is
// unknown.
type DB struct {
	reader atomic.Pointer[maxminddb.Reader]

	mu     sync.RWMutex
	places map[uintptr]Place // decoded records by offset, so bounded by the file
}

// Open reads the file at path. With an empty path every place is unknown.
func Open(path string) (*DB, error) {
	db := &DB{}
	if path == "" {
		return db, nil
	}
	return db, db.Load(path)
}

// Load fills an empty DB from the file at path. Look-ups may go on meanwhile.
func (db *DB) Load(path string) error {
	// Read, not mapped: copying a newer database over a mapped file would crash the process.
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("read the database of places: %w", err)
	}
	reader, err := maxminddb.OpenBytes(content)
	if err != nil {
		return fmt.Errorf("%s is not an MMDB database of places: %w", path, err)
	}
	db.places = map[uintptr]Place{} // no look-up reads it before the reader is stored
	db.reader.Store(reader)
	return nil
}

// Lookup returns the place of an address.
func (db *DB) Lookup(address netip.Addr) Place {
	reader := db.reader.Load()
	if reader == nil || !address.IsValid() {
		return Place{}
	}
	result := reader.Lookup(address.Unmap())
	if !result.Found() {
		return Place{}
	}
	db.mu.RLock()
	place, ok := db.places[result.Offset()]
	db.mu.RUnlock()
	if !ok {
		place = decode(result)
		db.mu.Lock()
		db.places[result.Offset()] = place
		db.mu.Unlock()
	}
	return place
}

// decode reads each field alone, so that a record which lacks some, or shapes them otherwise, still gives the rest.
func decode(result maxminddb.Result) Place {
	text := func(path ...any) (value string) {
		_ = result.DecodePath(&value, path...)
		return value
	}
	if country := text("country_code"); country != "" {
		return Place{Country: country}
	}
	return Place{
		Country: text("country", "iso_code"),
		Region:  text("subdivisions", 0, "names", "en"),
		City:    text("city", "names", "en"),
	}
}
