package linklist

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5"

	"hoplog/internal/link"
)

// maxHistory is how many of a link's latest edits can be read.
const maxHistory = 1000

// Edits returns a page of a link's latest edits, newest first, and the cursor of the next page. The last page ends with
// the link's creation, and has an empty cursor.
func (r *Reader) Edits(ctx context.Context, l *link.Link, cursor string) ([]link.Edit, string, error) {
	before := int64(math.MaxInt32)
	if cursor != "" {
		var err error
		if before, err = strconv.ParseInt(cursor, 10, 32); err != nil {
			return nil, "", ErrCursor
		}
	}
	edits, cut, err := readPage(ctx, r, scanEdit, `
		SELECT version, at, actor, changes FROM link_edits
		WHERE link_id = $1 AND version < $2 AND version > $3 ORDER BY version DESC`, l.ID, before, l.Version-maxHistory)
	switch {
	case err != nil:
		return nil, "", fmt.Errorf("reading a link's history: %w", err)
	case cut:
		return edits, strconv.Itoa(edits[len(edits)-1].Version), nil
	}
	creation := link.Edit{Version: 1, At: l.CreatedAt, Actor: l.CreatedBy, Changes: map[string]link.Change{}}
	return append(edits, creation), "", nil
}

func scanEdit(row pgx.CollectableRow) (edit link.Edit, size int, err error) {
	for _, value := range row.RawValues() {
		size += len(value)
	}
	edit, err = pgx.RowToStructByPos[link.Edit](row)
	return edit, size, err
}
