// Package clickhouse connects to ClickHouse and keeps its schema current.
package clickhouse

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// DB is a pool of connections to one database.
type DB struct {
	driver.Conn
	options ch.Options
}

// Open returns a pool for a URL such as clickhouse://user:password@host:9440/hoplog?secure=true. It does not
// connect, so it works while the server is down.
func Open(address string) (*DB, error) {
	options, err := ch.ParseDSN(address)
	if err != nil {
		if parsing, ok := errors.AsType[*url.Error](err); ok {
			err = parsing.Err // the outer error quotes the password
		}
		return nil, fmt.Errorf("the ClickHouse URL should look like clickhouse://user:password@host:9000/hoplog: %w", err)
	}
	options.DialTimeout = cmp.Or(options.DialTimeout, 10*time.Second) // also the wait for a free connection
	options.MaxOpenConns = cmp.Or(options.MaxOpenConns, 32)
	options.MaxIdleConns = cmp.Or(options.MaxIdleConns, 12)
	if options.Compression == nil && options.TLS != nil {
		// TLS stands for a distant server. Nearby, compression costs more than it saves; ?compress=lz4 asks for it.
		options.Compression = &ch.Compression{Method: ch.CompressionLZ4}
	}
	if options.Settings == nil {
		options.Settings = ch.Settings{}
	}
	options.Settings["async_insert"] = 0
	// The server builds LowCardinality dictionaries several times faster than the driver does.
	options.Settings["low_cardinality_allow_in_native_format"] = 0
	// A backlog from a wrong clock may span any number of months, and must not block the clicks behind it.
	options.Settings["max_partitions_per_insert_block"] = 0

	conn, err := ch.Open(options)
	if err != nil {
		return nil, fmt.Errorf("open ClickHouse: %w", err)
	}
	return &DB{Conn: conn, options: *options}, nil
}

// Code returns the number of the ClickHouse exception in err's chain, or 0 if the server raised none.
func Code(err error) int32 {
	if exception, ok := errors.AsType[*ch.Exception](err); ok {
		return exception.Code
	}
	return 0
}

// IsDenied reports whether the login lacks a right that the statement needs.
func IsDenied(err error) bool {
	const accessDenied = 497
	return Code(err) == accessDenied
}
