package dashboard

import (
	"os/exec"
	"testing"
)

func TestTheMergeOfTwoEditsLosesNothing(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "node", "merge_test.js").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
