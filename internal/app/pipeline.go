package app

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"hoplog/internal/pipeline/enrich"
	"hoplog/internal/pipeline/ingest"
	"hoplog/internal/pipeline/journal"
	"hoplog/internal/pipeline/relay"
	"hoplog/internal/platform/identity"
	"hoplog/internal/platform/kafka"
	"hoplog/internal/platform/watermark"
)

// Aggregator is the program that moves clicks from Kafka to ClickHouse.
type Aggregator struct {
	Listen string `default:"127.0.0.1:8082" placeholder:"ADDR" help:"Where to serve the probes."`
	ProcessSettings
	ClickHouseSettings
	GeoSettings
	KafkaSettings
	AggregatorSettings
}

// AggregatorSettings are those of the aggregator alone.
type AggregatorSettings struct {
	RetentionDays uint16 `placeholder:"DAYS" help:"Delete clicks and their conversions after this many days. By default they are kept."`
	VisitorTextKB uint16 `name:"visitor-text-kb" default:"512" help:"How much text of new referrers, or of new UTM values, one link's visitors may bring in a day; one network may bring a sixteenth. The rest is recorded as (other). 0 is no limit."`
}

// JournalSettings limit a redirector's journal.
type JournalSettings struct {
	JournalMB uint `name:"journal-mb" default:"4096" help:"Disk for clicks that wait to be sent. Past it, redirects go on and their clicks are lost."`
}

// KafkaSettings say where the topic of clicks is.
type KafkaSettings struct {
	KafkaBrokers   []string `placeholder:"HOST:PORT" help:"Kafka's bootstrap servers."`
	KafkaTopic     string   `default:"hoplog.clicks" help:"The topic of clicks. It is created if it is missing."`
	KafkaGroup     string   `default:"hoplog" help:"The aggregators' consumer group."`
	KafkaTLS       bool     `name:"kafka-tls" help:"Connect to Kafka over TLS."`
	KafkaCA        string   `name:"kafka-ca" type:"path" placeholder:"FILE" help:"The authorities to trust in place of the system's. Implies TLS."`
	KafkaCert      string   `type:"path" placeholder:"FILE" help:"A client certificate. Implies TLS."`
	KafkaKey       string   `type:"path" placeholder:"FILE" help:"The client certificate's key."`
	KafkaMechanism string   `default:"scram-sha-512" help:"The SASL mechanism: plain, scram-sha-256 or scram-sha-512."`
	KafkaUser      string   `help:"The SASL user. Without one there is no SASL."`
	KafkaPassword  string   `help:"The SASL password."`
}

// Run works until ctx ends.
func (c *Aggregator) Run(ctx context.Context) error {
	p, err := newProcess(c.ProcessSettings, c.Listen)
	if err != nil {
		return err
	}
	defer p.close()
	topic, err := p.openTopic(c.KafkaSettings)
	if err = errors.Join(err, p.usePostgres(), p.addClickHouse(c.ClickHouseSettings)); err != nil {
		return err
	}
	if err := p.addPlaces(ctx, c.GeoSettings); err != nil {
		return err
	}
	p.addAggregator(c.AggregatorSettings, topic)
	p.checks = append(p.checks, p.clickHouseMigrated)
	return p.run(ctx, func() {})
}

func (p *process) openTopic(s KafkaSettings) (*kafka.Topic, error) {
	if err := required("kafka-brokers", strings.Join(s.KafkaBrokers, ""), "kafka-1:9092,kafka-2:9092"); err != nil {
		return nil, err
	}
	topic, err := kafka.Open(kafka.Config{
		Brokers: s.KafkaBrokers, Topic: s.KafkaTopic, Group: s.KafkaGroup,
		TLS: s.KafkaTLS, CAFile: s.KafkaCA, CertFile: s.KafkaCert, KeyFile: s.KafkaKey,
		Mechanism: s.KafkaMechanism, User: s.KafkaUser, Password: s.KafkaPassword,
	})
	if err != nil {
		return nil, badSetting("kafka-*", err)
	}
	p.onStop(topic.Close)
	return topic, nil
}

// addAggregator returns where a journal of this process sends its clicks: the topic or, if that is nil, ingest itself.
func (p *process) addAggregator(s AggregatorSettings, topic *kafka.Topic) relay.Sink {
	ingester := ingest.New(p.pool, p.house, enrich.New(p.places, int(s.VisitorTextKB)<<10), p.log, p.metrics)
	p.onStart(func(context.Context) error {
		var queue watermark.Queue
		if topic != nil {
			consumer := topic.Consumer(ingester.Send, p.log, p.metrics)
			queue = consumer
			p.work(p.afterClickHouse(consumer.Run))
			p.limitTopic(topic, s.RetentionDays)
		}
		p.work(watermark.NewKeeper(p.pool, queue, p.log).Run)
		p.repeat("finishing abandoned batches of clicks", 2*time.Second, ingester.FinishAbandoned)
		p.addUpkeep(s)
		return nil
	})
	if topic != nil {
		return topic.Producer()
	}
	// Nothing enters the ledger before ClickHouse is claimed: a new database would then look like one that lost clicks.
	return relay.SinkFunc(func(ctx context.Context, records [][]byte) error {
		if err := p.clickHouseMigrated(); err != nil {
			return err
		}
		return ingester.Send(ctx, records)
	})
}

// limitTopic makes retention reach the topic. The extra day spares the clicks that ClickHouse would still keep.
func (p *process) limitTopic(topic *kafka.Topic, retentionDays uint16) {
	if retentionDays == 0 {
		return
	}
	p.repeat("applying HOPLOG_RETENTION_DAYS to the Kafka topic", time.Hour, func(ctx context.Context) error {
		err := topic.LimitRetention(ctx, (time.Duration(retentionDays)+1)*24*time.Hour)
		if kafka.IsDenied(err) {
			p.log.Warn("the Kafka topic may keep clicks past HOPLOG_RETENTION_DAYS: check its retention.ms", "error", err)
			return nil
		}
		return err
	})
}

func (p *process) addJournal(s JournalSettings, sink relay.Sink) (*journal.Journal, error) {
	clicks, err := journal.Open(filepath.Join(p.settings.Data, "journal"), int64(s.JournalMB)<<20, p.log, p.metrics)
	if err != nil {
		return nil, badSetting("data", err)
	}
	p.onStop(func() {
		if err := clicks.Close(); err != nil {
			p.log.Error("the journal was not closed cleanly", "error", err)
		}
	})
	p.onStart(func(ctx context.Context) error {
		self, err := identity.Read(ctx, p.pool)
		if err != nil {
			return err
		}
		clicks.Claim(self)
		p.work(clicks.Run)
		p.work(relay.New(clicks, sink, p.pool, p.log).Run)
		return nil
	})
	return clicks, nil
}
