package api

import "strconv"

// rowID is an id as clients write it.
type rowID string

// number returns 0, which no row has, for anything that cannot be an id.
func (id rowID) number() uint64 {
	n, err := strconv.ParseUint(string(id), 10, 63)
	if err != nil {
		return 0
	}
	return n
}

// IDRef is the part of a request that names a row.
type IDRef struct {
	ID rowID `path:"id"`
}

// IDPage is the part of a request that pages through rows in falling order of their ids.
type IDPage struct {
	Cursor rowID `query:"cursor" pattern:"^[0-9]{1,18}$" doc:"The next value of the page before."`
	Limit  int   `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// replyIDPage answers with a page of rows, of which one more than the limit was asked for.
func replyIDPage[T any](rows []T, in IDPage, id func(T) uint64) *reply[page[T]] {
	if len(rows) <= in.Limit {
		return replyPage(rows, "")
	}
	return replyPage(rows[:in.Limit], strconv.FormatUint(id(rows[in.Limit-1]), 10))
}
