package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// maxSegmentAge is how much longer than its retention a record may stay, since Kafka deletes whole segments.
const maxSegmentAge = 6 * time.Hour

// IsDenied reports whether the login lacks a right on the topic.
func IsDenied(err error) bool { return errors.Is(err, kafkago.TopicAuthorizationFailed) }

// LimitRetention makes Kafka delete the topic's records at the given age. It never makes Kafka keep them longer.
func (t *Topic) LimitRetention(ctx context.Context, age time.Duration) error {
	kept, err := t.retention(ctx)
	if err != nil {
		return fmt.Errorf("read the retention of topic %s: %w", t.config.Topic, err)
	}
	if kept >= 0 && kept <= age.Milliseconds() { // -1 is for ever
		return nil
	}
	set := func(name string, d time.Duration) kafkago.IncrementalAlterConfigsRequestConfig {
		return kafkago.IncrementalAlterConfigsRequestConfig{Name: name, Value: strconv.FormatInt(d.Milliseconds(), 10)}
	}
	altered, err := t.client.IncrementalAlterConfigs(ctx, &kafkago.IncrementalAlterConfigsRequest{
		Resources: []kafkago.IncrementalAlterConfigsRequestResource{{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: t.config.Topic,
			Configs: []kafkago.IncrementalAlterConfigsRequestConfig{
				set("retention.ms", age), set("segment.ms", maxSegmentAge),
			},
		}},
	})
	if err == nil {
		err = altered.Resources[0].Error
	}
	if err != nil {
		return fmt.Errorf("set retention.ms of topic %s to %d: %w", t.config.Topic, age.Milliseconds(), err)
	}
	return nil
}

// retention returns the topic's retention.ms.
func (t *Topic) retention(ctx context.Context) (int64, error) {
	if _, err := t.partitions(ctx); err != nil { // creates the topic
		return 0, err
	}
	described, err := t.client.DescribeConfigs(ctx, &kafkago.DescribeConfigsRequest{
		Resources: []kafkago.DescribeConfigRequestResource{{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: t.config.Topic, ConfigNames: []string{"retention.ms"},
		}},
	})
	if err != nil {
		return 0, err
	}
	topic := described.Resources[0]
	if topic.Error != nil {
		return 0, topic.Error
	}
	if len(topic.ConfigEntries) == 0 {
		return 0, errors.New("the broker does not tell it")
	}
	return strconv.ParseInt(topic.ConfigEntries[0].ConfigValue, 10, 64)
}
