package link

import (
	"crypto/sha256"
	"fmt"
)

// ETag names the template's content.
func (t *Template) ETag() string {
	sum := sha256.Sum256([]byte(t.UTM.Query()))
	return fmt.Sprintf(`"%x"`, sum[:8])
}
