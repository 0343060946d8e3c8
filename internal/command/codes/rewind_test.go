package codes

import (
	"testing"

	"hoplog/internal/testenv"
)

func TestACounterThatGoesBackUnderARunningProcessIssuesNoCodeAgain(t *testing.T) {
	pool := testenv.Pool(t)
	c, issued := &counter{pool: pool, name: Sequential}, map[uint64]bool{}
	for i := range 4 * rangeSize {
		if i == 2*rangeSize { // a failover loses the latest reservation
			_, err := pool.Exec(t.Context(), `UPDATE code_counters SET next_id = $1`, rangeSize)
			testenv.Must(t, err)
		}
		id, err := c.next(t.Context(), DefaultLength, 0)
		if testenv.Must(t, err); issued[id] {
			t.Fatalf("the id %d was issued twice", id)
		}
		issued[id] = true
	}
}
