# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy site raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="hoplog",instance="a"}', values: 1x30 }
      - { series: 'hoplog_clicks_lost_total{instance="a"}', values: 7x30 }
      - { series: 'hoplog_journal_bytes{instance="a"}', values: 10x30 }
      - { series: 'hoplog_journal_limit_bytes{instance="a"}', values: 100x30 }
      - { series: 'hoplog_visit_duration_seconds_count{instance="a",status="3xx"}', values: 0+1000x30 }
      - { series: 'hoplog_visit_duration_seconds_count{instance="a",status="5xx"}', values: 0+1x30 }
      - { series: 'hoplog_visit_duration_seconds_bucket{instance="a",status="3xx",le="0.1"}', values: 0+995x30 }
      - { series: 'hoplog_visit_duration_seconds_bucket{instance="a",status="3xx",le="0.5"}', values: 0+1000x30 }
      - { series: 'hoplog_visit_duration_seconds_bucket{instance="a",status="3xx",le="+Inf"}', values: 0+1000x30 }
      - { series: 'hoplog_feed_lag_seconds{instance="a"}', values: 0.2x30 }
      - { series: 'hoplog_lookup_queries_total{instance="a",server="replica",result="answered"}', values: 0+90x30 }
      - { series: 'hoplog_lookup_queries_total{instance="a",server="replica",result="behind"}', values: 0+10x30 }
      - { series: 'hoplog_unreadable_links_total{instance="a"}', values: 0x30 }
      - { series: 'hoplog_clickhouse_up{instance="a"}', values: 1x30 }
      - { series: 'hoplog_clickhouse_damaged_parts{instance="a"}', values: 0x30 }
      - { series: 'hoplog_clickhouse_missing_clicks{instance="a"}', values: 0x30 }
      - { series: 'hoplog_consumer_lag_records{instance="a"}', values: 20x30 }
      - { series: 'hoplog_records_expired_total{instance="a"}', values: 0x30 }
      - { series: 'hoplog_records_set_aside_total{instance="a"}', values: 0x30 }
      - { series: 'hoplog_api_duration_seconds_count{instance="a",status="200"}', values: 0+100x30 }
      - { series: 'hoplog_api_duration_seconds_count{instance="a",status="503"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="hoplog",instance="a"}', values: 0x30 }
      - { series: 'hoplog_clicks_lost_total{instance="a"}', values: 0+1x30 }
      - { series: 'hoplog_journal_bytes{instance="a"}', values: 50x30 }
      - { series: 'hoplog_journal_limit_bytes{instance="a"}', values: 100x30 }
      - { series: 'hoplog_visit_duration_seconds_count{instance="a",status="3xx"}', values: 0+1000x30 }
      - { series: 'hoplog_visit_duration_seconds_count{instance="a",status="5xx"}', values: 0+50x30 }
      - { series: 'hoplog_visit_duration_seconds_bucket{instance="a",status="3xx",le="0.1"}', values: 0+900x30 }
      - { series: 'hoplog_visit_duration_seconds_bucket{instance="a",status="3xx",le="0.5"}', values: 0+1000x30 }
      - { series: 'hoplog_visit_duration_seconds_bucket{instance="a",status="3xx",le="+Inf"}', values: 0+1000x30 }
      - { series: 'hoplog_feed_lag_seconds{instance="a"}', values: 0+60x30 }
      - { series: 'hoplog_lookup_queries_total{instance="a",server="replica",result="answered"}', values: 0+5x30 }
      - { series: 'hoplog_lookup_queries_total{instance="a",server="replica",result="behind"}', values: 0+10x30 }
      - { series: 'hoplog_unreadable_links_total{instance="a"}', values: 0+1x30 }
      - { series: 'hoplog_clickhouse_up{instance="a"}', values: 0x30 }
      - { series: 'hoplog_clickhouse_damaged_parts{instance="a"}', values: 1x30 }
      - { series: 'hoplog_clickhouse_missing_clicks{instance="a"}', values: 0x30 }
      - { series: 'hoplog_consumer_lag_records{instance="a"}', values: 0+500x30 }
      - { series: 'hoplog_records_expired_total{instance="a"}', values: 0+1x30 }
      - { series: 'hoplog_records_set_aside_total{instance="a"}', values: 0+1x30 }
      - { series: 'hoplog_api_duration_seconds_count{instance="a",status="200"}', values: 0+100x30 }
      - { series: 'hoplog_api_duration_seconds_count{instance="a",status="503"}', values: 0+20x30 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="HoplogDown"}', value: 1 }
          - { labels: '{alertname="HoplogClicksLost"}', value: 1 }
          - { labels: '{alertname="HoplogJournalFilling"}', value: 1 }
          - { labels: '{alertname="HoplogVisitsFailing"}', value: 1 }
          - { labels: '{alertname="HoplogVisitsSlow"}', value: 1 }
          - { labels: '{alertname="HoplogFeedLagging"}', value: 1 }
          - { labels: '{alertname="HoplogReplicaUnused"}', value: 1 }
          - { labels: '{alertname="HoplogLinksUnreadable"}', value: 1 }
          - { labels: '{alertname="HoplogClickHouseUnusable"}', value: 1 }
          - { labels: '{alertname="HoplogClickHouseDamaged"}', value: 1 }
          - { labels: '{alertname="HoplogConsumerLagging"}', value: 1 }
          - { labels: '{alertname="HoplogRecordsExpired"}', value: 1 }
          - { labels: '{alertname="HoplogRecordsSetAside"}', value: 1 }
          - { labels: '{alertname="HoplogAPIFailing"}', value: 1 }
