package erasures

import (
	"testing"

	"hoplog/internal/account"
	"hoplog/internal/fault"
	"hoplog/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAWorkspaceCannotQueueErasuresWithoutLimit(t *testing.T) {
	s := New(testenv.Pool(t))
	request := func(workspace uint64) error {
		_, err := s.Request(t.Context(), account.Principal{Workspace: workspace}, 7, 0)
		return err
	}
	for range maxPending {
		testenv.Must(t, request(1))
	}
	if err := request(1); fault.KindOf(err) != fault.TooMany {
		t.Errorf("one more gave %v", err)
	}
	testenv.Must(t, request(2))
}
