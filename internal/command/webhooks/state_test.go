package webhooks

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"hoplog/internal/fault"
	"hoplog/internal/testenv"
)

func TestAWebhooksStateFollowsItsReceiver(t *testing.T) {
	s, ctx := running(t, database(t), loopback()), t.Context()
	var status atomic.Int64
	status.Store(http.StatusFound)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	hook, delivery := ping(t, s, url)
	want := func(state, failure string, failing int) {
		t.Helper()
		testenv.Eventually(t, func() error {
			w, err := s.Get(ctx, workspace, hook)
			testenv.Must(t, err)
			listed, err := s.Deliveries(ctx, workspace, hook, "failing", 0, 10)
			if w.State != state || w.Failure != failure || len(listed) != failing {
				return fmt.Errorf("the webhook is %+v, with %d failing deliveries", w, len(listed))
			}
			return err
		})
	}
	answer := func(code int64, change Amendment) {
		t.Helper()
		status.Store(code)
		_, err := s.Update(ctx, owner, hook, change)
		testenv.Must(t, err)
	}

	want("failing", "the receiver redirected, and redirects are not followed", 1)
	answer(http.StatusGone, Amendment{URL: &url})
	want("gone", goneProblem, 1)
	answer(http.StatusOK, Amendment{Enabled: new(true)})
	await(t, s, hook, delivery, finished)
	want("active", "", 0)
	answer(http.StatusOK, Amendment{Enabled: new(false)})
	want("paused", "", 0)
}

func TestADisabledWorkspaceSendsNothingAndItsTestsAreLimited(t *testing.T) {
	pool, ctx := database(t), t.Context()
	s, url := running(t, pool, loopback()), serve(t, func(http.ResponseWriter, *http.Request) {})
	_, err := pool.Exec(ctx, `UPDATE workspaces SET disabled_at = now(); INSERT INTO workspaces (name) VALUES ('Other')`)
	testenv.Must(t, err)
	hook, delivery := ping(t, s, url)
	for range maxWaitingTests - 1 {
		_, err = s.Test(ctx, workspace, hook)
		testenv.Must(t, err)
	}
	if _, err = s.Test(ctx, workspace, hook); fault.KindOf(err) != fault.Conflict {
		t.Errorf("a test past the limit gave %v", err)
	}

	// Once a later message of another workspace has gone out, the dispatcher has passed over this one.
	other := owner
	other.Workspace++
	later, _, err := s.Create(ctx, other, url, "", []string{LinkCreated})
	testenv.Must(t, err)
	_, err = s.Test(ctx, other.Workspace, later.ID)
	testenv.Must(t, err)
	testenv.Eventually(t, func() error {
		if w, err := s.Get(ctx, other.Workspace, later.ID); err != nil || w.Pending > 0 {
			return fmt.Errorf("the other webhook is %+v, %w", w, err)
		}
		return nil
	})
	if d, _, err := s.Delivery(ctx, workspace, hook, delivery); err != nil || attempted(d) {
		t.Errorf("the disabled workspace's delivery is %+v, %v", d, err)
	}

	_, err = pool.Exec(ctx, `UPDATE workspaces SET disabled_at = NULL`)
	testenv.Must(t, err)
	await(t, s, hook, delivery, finished)
}
