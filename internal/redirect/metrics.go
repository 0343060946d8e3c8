package redirect

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hoplog/internal/platform/feed"
)

type metrics struct {
	cacheHits, cacheMisses, filtered              prometheus.Counter
	replicaAnswered, replicaBehind, replicaFailed prometheus.Counter
	primaryAnswered, primaryFailed                prometheus.Counter
	unreadable                                    prometheus.Counter
}

func newMetrics(r *Redirector) *metrics {
	with := promauto.With(r.Metrics)
	gauge := func(name, help string, value func(*view) int) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if v := r.view.Load(); v != nil {
				return float64(value(v))
			}
			return 0
		})
	}
	gauge("hoplog_cache_links", "Look-up keys in the cache.", func(v *view) int { return v.cache.EstimatedSize() })
	gauge("hoplog_cache_bytes", "Memory that the cache takes.", func(v *view) int { return int(v.cache.WeightedSize()) })
	gauge("hoplog_filter_keys", "Look-up keys in the Bloom filter.", func(v *view) int {
		keys, _ := v.filter.size()
		return keys
	})
	gauge("hoplog_filter_capacity", "Keys at which the Bloom filter is rebuilt.", func(v *view) int {
		_, capacity := v.filter.size()
		return capacity
	})
	gauge("hoplog_feed_position", "The last change that this redirector has applied.", func(*view) int {
		return int(r.lease.position.Load().Seq)
	})
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hoplog_feed_lag_seconds", Help: "About how long ago the change feed was last read to its end.",
	}, func() float64 {
		return (time.Duration(r.lease.clock(time.Now())-r.lease.until.Load()) + feed.Term).Seconds()
	})
	lookups := with.NewCounterVec(prometheus.CounterOpts{
		Name: "hoplog_lookups_total", Help: "Look-ups of codes, by what answered them.",
	}, []string{"result"})
	queries := with.NewCounterVec(prometheus.CounterOpts{
		Name: "hoplog_lookup_queries_total", Help: "Queries for links that were not cached.",
	}, []string{"server", "result"})
	return &metrics{
		cacheHits:       lookups.WithLabelValues("cache_hit"),
		cacheMisses:     lookups.WithLabelValues("cache_miss"),
		filtered:        lookups.WithLabelValues("filtered"),
		replicaAnswered: queries.WithLabelValues("replica", "answered"),
		replicaBehind:   queries.WithLabelValues("replica", "behind"),
		replicaFailed:   queries.WithLabelValues("replica", "failed"),
		primaryAnswered: queries.WithLabelValues("primary", "answered"),
		primaryFailed:   queries.WithLabelValues("primary", "failed"),
		unreadable: with.NewCounter(prometheus.CounterOpts{
			Name: "hoplog_unreadable_links_total", Help: "Links loaded with settings that this release cannot enforce.",
		}),
	}
}
