package kafka

import (
	"fmt"
	"testing"
	"time"

	"hoplog/internal/testenv"
)

func TestTheTopicsRetentionIsShortenedAndNeverLengthened(t *testing.T) {
	const day = 24 * time.Hour
	topic := newTopic(t, Config{})
	for _, step := range []struct{ limit, want time.Duration }{
		{30 * day, 7 * day}, {2 * day, 2 * day}, {5 * day, 2 * day},
	} {
		testenv.Eventually(t, func() error { return topic.LimitRetention(t.Context(), step.limit) })
		testenv.Eventually(t, func() error {
			kept, err := topic.retention(t.Context())
			if err == nil && kept != step.want.Milliseconds() {
				err = fmt.Errorf("after a limit of %v the topic keeps records for %d ms, want %v", step.limit, kept, step.want)
			}
			return err
		})
	}
}
