package journal

import (
	"slices"

	"hoplog/internal/pipeline/chunk"
	"hoplog/internal/platform/identity"
)

// Claim says which installation the journal records for. Call it before any other method.
//
// The files that earlier runs wrote for another installation are neither handed on nor deleted. They are sent when a
// redirector starts on this folder with the Postgres that they belong to.
func (j *Journal) Claim(self identity.Identity) {
	foreign := map[uint64]bool{}
	for _, s := range j.extents() {
		m := mark{extent: s}
		for s.source != j.source && m.offset < m.end {
			c, err := j.advance(&m, chunk.MaxFrame)
			if err != nil {
				break // reading for the relay will report it
			}
			if len(c.Frames) > 0 {
				foreign[s.source] = foreign[s.source] || !self.Owns(c.First())
				break
			}
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.installation = self.ID
	j.segments = slices.DeleteFunc(j.segments, func(s *segment) bool {
		if foreign[s.source] {
			j.log.Error("a journal file holds clicks for another Postgres database, and is left as it is: "+
				"correct HOPLOG_POSTGRES_URL, or delete the file", "file", s.file.Name())
			j.size.Add(-int64(s.size))
			_ = s.close() // it was only read
		}
		return foreign[s.source]
	})
}
