# For Prometheus's rule_files. Scrape each process's HOPLOG_METRICS_LISTEN in a job named "hoplog".
groups:
  - name: hoplog
    rules:
      - alert: HoplogDown
        expr: up{job="hoplog"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read its log and start it again. A redirector needs its old data folder, which may hold clicks.

      - alert: HoplogClicksLost
        # Damage that is found at start is counted before the first scrape.
        expr: >-
          increase(hoplog_clicks_lost_total[10m]) > 0
          or (hoplog_clicks_lost_total > 0 unless hoplog_clicks_lost_total offset 10m)
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} is losing clicks ({{ $labels.reason }})."
          action: Free disk space or raise HOPLOG_JOURNAL_MB, and bring back Kafka or ClickHouse. If the journal was damaged, check the disk.

      - alert: HoplogJournalFilling
        expr: hoplog_journal_bytes / hoplog_journal_limit_bytes > 0.25
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "The journal of {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          action: Its clicks are not being taken; its log says why. Bring back Kafka or, without Kafka, ClickHouse.

      - alert: HoplogVisitsFailing
        expr: >-
          sum by (instance) (rate(hoplog_visit_duration_seconds_count{status="5xx"}[5m]))
          / sum by (instance) (rate(hoplog_visit_duration_seconds_count[5m])) > 0.01
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of visits."
          action: Links that are not cached need Postgres. Run hoplog doctor.

      - alert: HoplogVisitsSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(hoplog_visit_duration_seconds_bucket{status="3xx"}[5m]))) > 0.1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "On {{ $labels.instance }}, one redirect in a hundred takes over 100 ms."
          action: If hoplog_lookups_total shows many cache misses, raise HOPLOG_CACHE_MB or add a replica. Otherwise add a redirector.

      - alert: HoplogFeedLagging
        expr: hoplog_feed_lag_seconds > 10
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} does not see changes to links, and serves cached ones only."
          action: Bring back the Postgres primary, or the network to it, or promote a replica.

      - alert: HoplogReplicaUnused
        expr: >-
          sum by (instance) (rate(hoplog_lookup_queries_total{server="replica",result!="answered"}[10m]))
          / sum by (instance) (rate(hoplog_lookup_queries_total{server="replica"}[10m])) > 0.5
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "The replicas of {{ $labels.instance }} are down or behind, so the primary answers."
          action: Look at pg_stat_replication on the primary, and at the replica's log.

      - alert: HoplogLinksUnreadable
        expr: increase(hoplog_unreadable_links_total[1h]) > 0
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} answers 503 for links whose settings it cannot enforce."
          action: Its log names the links. Upgrade this redirector if a later release has written them.

      - alert: HoplogClickHouseUnusable
        expr: hoplog_clickhouse_up == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot use ClickHouse, so statistics are off and clicks wait."
          action: Run hoplog doctor, and read this process's log. Hoplog carries on by itself once the cause is mended.

      - alert: HoplogClickHouseDamaged
        expr: max(hoplog_clickhouse_damaged_parts + hoplog_clickhouse_missing_clicks) > 0
        labels: { severity: page }
        annotations:
          summary: "ClickHouse has damaged parts or has lost clicks, so statistics are too low."
          action: Run hoplog doctor, and check the disk. Then restore a backup, or run hoplog accept-loss to go on without these rows.

      - alert: HoplogConsumerLagging
        expr: max(hoplog_consumer_lag_records) > 1000
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "Clicks are piling up in Kafka, and statistics are behind."
          action: Read the aggregators' logs and check ClickHouse. If both are well, add an aggregator.

      - alert: HoplogRecordsExpired
        expr: increase(hoplog_records_expired_total[1h]) > 0
        labels: { severity: page }
        annotations:
          summary: "Kafka deleted clicks before they were counted."
          action: Raise the topic's retention, and find out why the aggregators were so far behind.

      - alert: HoplogRecordsSetAside
        expr: increase(hoplog_records_set_aside_total[1h]) > 0
        labels: { severity: ticket }
        annotations:
          summary: "The topic holds records that {{ $labels.instance }} cannot read, or that are another installation's."
          action: The Postgres table unreadable_records says why. Stop other programs and installations from writing to the topic, and upgrade aggregators before redirectors.

      - alert: HoplogAPIFailing
        expr: >-
          sum by (instance) (rate(hoplog_api_duration_seconds_count{status=~"5.."}[5m]))
          / sum by (instance) (rate(hoplog_api_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of API requests."
          action: Run hoplog doctor, and read the API's log.
