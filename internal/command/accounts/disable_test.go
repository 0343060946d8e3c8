package accounts

import (
	"context"
	"errors"
	"testing"

	"hoplog/internal/account"
	"hoplog/internal/command/links"
	"hoplog/internal/fault"
	"hoplog/internal/link"
	"hoplog/internal/testenv"
)

func TestTheOperatorCannotBeLockedOut(t *testing.T) {
	s, root := installed(t)
	ctx, service := t.Context(), links.New(links.Config{Pool: s.pool})
	ada, _ := admit(t, s, root, "ada@example.com")
	bo, _ := admit(t, s, root, "bo@example.com")
	refused(t, "disabling oneself", s.DisableUser(ctx, ada, ada.User, true), fault.Conflict)
	refused(t, "disabling the first workspace", s.SetWorkspaceDisabled(ctx, service, root.Workspace, true), fault.Conflict)
	refused(t, "deleting the first workspace", s.DeleteWorkspace(ctx, service, root, root.Workspace), fault.Conflict)

	both := []account.Principal{ada, bo}
	won := race(t, 2, fault.Conflict, func(i int) error { return s.DisableUser(ctx, both[i], both[1-i].User, true) })
	if won != 1 {
		t.Fatalf("of two operators who disable each other, %d succeeded", won)
	}
	users, err := s.AllUsers(ctx, Search{Limit: 10})
	testenv.Must(t, err)
	for _, user := range users {
		if user.Disabled {
			continue
		}
		refused(t, "deleting the last operator", s.DeleteUser(ctx, root, user.ID, true), fault.Conflict)
		refused(t, "leaving only a disabled owner", s.RemoveMember(ctx, root, user.ID), fault.Conflict)
	}
}

func TestAFormerOperatorLeavesTheSampleWorkspaceToTheOthers(t *testing.T) {
	s, root := installed(t)
	ada, _ := admit(t, s, root, "ada@example.com")
	sample, err := s.SampleWorkspace(t.Context())
	testenv.Must(t, err)
	bo, _ := admit(t, s, root, "bo@example.com")
	testenv.Must(t, s.RemoveMember(t.Context(), bo, ada.User))
	members, err := s.Members(t.Context(), Operator(sample))
	testenv.Must(t, err)
	if len(members) != 1 || members[0].ID != bo.User {
		t.Errorf("the sample's members are %+v", members)
	}
}

// A request is authenticated before its body arrives, so it can still store a key after its user was disabled.
func TestAKeyMadeWhileItsUserWasBeingDisabledNeverWorks(t *testing.T) {
	s, root := installed(t)
	ctx := t.Context()
	admit(t, s, root, "ada@example.com")
	bo, _ := admit(t, s, root, "bo@example.com")
	testenv.Must(t, s.DisableUser(ctx, root, bo.User, false))
	_, key, err := s.CreateKey(ctx, bo, NewKey{Name: "Late", Scope: account.Admin})
	testenv.Must(t, err)
	_, err = s.Authenticate(ctx, key)
	refused(t, "the key of a disabled user", err, fault.Unauthorized)
	testenv.Must(t, s.EnableUser(ctx, bo.User))
	_, err = s.Authenticate(ctx, key)
	refused(t, "the key, once its user is enabled", err, fault.Unauthorized)
}

// interrupted stops a deletion where it takes longest.
type interrupted struct{ Links }

func (interrupted) DeleteWorkspaceLinks(context.Context, uint64) error { return context.Canceled }

func TestAnInterruptedDeletionStaysShutAndIsFinishedByAnother(t *testing.T) {
	s, root := installed(t)
	ctx, service := t.Context(), links.New(links.Config{Pool: s.pool})
	id, key, err := s.CreateWorkspaceWithKey(ctx, "Acme")
	testenv.Must(t, err)
	if err := s.DeleteWorkspace(ctx, interrupted{service}, root, id); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted deletion gave %v", err)
	}
	found, err := s.AllWorkspaces(ctx, link.Site{}, Search{Text: "acme", Limit: 10})
	if err != nil || len(found) != 1 || found[0].Status != "deleting" {
		t.Errorf("the workspace is listed as %+v, %v", found, err)
	}
	_, err = s.Authenticate(ctx, key)
	refused(t, "its key", err, fault.Unauthorized)
	refused(t, "enabling it", s.SetWorkspaceDisabled(ctx, service, id, false), fault.Conflict)

	testenv.Must(t, s.DeleteWorkspace(ctx, service, root, id))
	_, err = s.WorkspaceName(ctx, id)
	refused(t, "reading it", err, fault.NotFound)
}
