package links

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func edits(workspace uint64) *job {
	return &job{workspace: workspace, work: func(context.Context, *unit) error { return nil }}
}

func creates(workspace uint64, weight int) *job { return &job{workspace: workspace, weight: weight} }

func wantNext(t *testing.T, q *queue, workspaces string) {
	t.Helper()
	if got := fmt.Sprint(column(q.next(), func(j *job) uint64 { return j.workspace })); got != workspaces {
		t.Fatalf("the next transaction is for the workspaces %s, want %s", got, workspaces)
	}
}

func TestAJobWaitsForOneTransactionOfAWorkspaceThatHasMany(t *testing.T) {
	q := &queue{}
	for range 100 {
		q.add(edits(1))
	}
	wantNext(t, q, "[1]")
	q.add(edits(1))
	q.add(creates(2, 1))
	wantNext(t, q, "[2]")
	wantNext(t, q, "[1]")
}

func TestCreatesShareATransactionAsFarAsTheyFit(t *testing.T) {
	q := &queue{}
	for _, j := range []*job{creates(1, 1), creates(2, 1), creates(1, 1), creates(2, 2*maxWeight), creates(3, 1), edits(4)} {
		q.add(j)
	}
	wantNext(t, q, "[1 1 2 3]")
	wantNext(t, q, "[4]")
	wantNext(t, q, "[2]")
	wantNext(t, q, "[]")
}

func TestAFullQueueRefusesOnlyItsOwnWorkspaceAndSkipsJobsThatWereGivenUp(t *testing.T) {
	q := &queue{}
	for i := range maxWaiting {
		j := edits(1)
		if added, idle := q.add(j); !added || idle != (i == 0) {
			t.Fatalf("job %d: added %t, idle %t", i, added, idle)
		}
		j.claimed.Store(true)
	}
	if added, _ := q.add(edits(1)); added {
		t.Fatal("a job past the limit was added")
	}
	q.add(edits(2))
	wantNext(t, q, "[2]")
	wantNext(t, q, "[]")
	if added, idle := q.add(edits(1)); !added || !idle {
		t.Fatalf("after the queue has emptied: added %t, idle %t", added, idle)
	}
}

func TestTransactionsAreSmallOnlyWhileSeveralWorkspacesWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{}
		want := func(share int) {
			t.Helper()
			if q.share() != share {
				t.Fatalf("the share is %d, want %d", q.share(), share)
			}
		}
		q.add(edits(1))
		q.add(edits(1))
		want(maxWeight)
		q.add(edits(2))
		want(sharedWeight)
		time.Sleep(sharedFor)
		q.add(edits(2))
		want(maxWeight)
	})
}
