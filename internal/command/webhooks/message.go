package webhooks

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"hoplog/internal/link"
)

const (
	messageID = `'msg_' || replace(message::text, '-', '')`
	// A large link is stored once for all of a workspace's webhooks.
	messageData    = `coalesce((SELECT p.data FROM webhook_payloads p WHERE p.id = payload_id), data)`
	messageSize    = `coalesce((SELECT octet_length(p.data) FROM webhook_payloads p WHERE p.id = payload_id), octet_length(data))`
	messageColumns = `id, ` + messageID + `, event, coalesce(link_id, 0), ` + messageData + `, created_at, attempts`
)

// message is a queued event.
type message struct {
	Delivery  uint64
	ID        string
	Event     string
	Link      uint64
	Data      string
	CreatedAt time.Time
	Attempts  int
}

// body returns what a receiver gets.
func (s *Service) body(workspace uint64, m message) ([]byte, error) {
	var data any = json.RawMessage(m.Data)
	switch m.Event {
	case ClicksRecorded, ConversionsRecorded:
		data = map[string]any{"items": data}
	case LinkCreated, LinkUpdated, LinkDeleted:
		l, err := m.link(workspace)
		if err != nil {
			return nil, err
		}
		data = s.Present(l)
	}
	return json.Marshal(struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Workspace uint64    `json:"workspace_id,string"`
		Data      any       `json:"data"`
	}{m.Event, m.CreatedAt.UTC(), workspace, data})
}

// link reads the copy that the trigger queue_link_events took.
func (m message) link(workspace uint64) (*link.Link, error) {
	var row struct {
		link.Settings
		Options        link.Options `json:"options"`
		Domain         string       `json:"domain"`
		Codes          []string     `json:"codes"`
		Aliases        []string     `json:"aliases"`
		Protected      bool         `json:"protected"`
		ImportedClicks uint64       `json:"imported_clicks"`
		CreatedBy      string       `json:"created_by"`
		CreatedMicros  int64        `json:"created_us"`
		UpdatedMicros  int64        `json:"updated_us"`
		Version        int          `json:"version"`
	}
	if err := json.Unmarshal([]byte(m.Data), &row); err != nil {
		return nil, fmt.Errorf("reading the link of delivery %d: %w", m.Delivery, err)
	}
	l := &link.Link{
		ID: m.Link, Workspace: workspace, Domain: row.Domain, Codes: row.Codes, Aliases: row.Aliases, Settings: row.Settings,
		ImportedClicks: row.ImportedClicks, CreatedBy: row.CreatedBy, Version: row.Version,
		CreatedAt: time.UnixMicro(row.CreatedMicros).UTC(), UpdatedAt: time.UnixMicro(row.UpdatedMicros).UTC(),
	}
	l.Options = row.Options
	if row.Protected {
		l.PasswordHash = "withheld"
	}
	return l, nil
}

// sign returns the webhook-signature header: one signature for each key.
func sign(keys [][]byte, id, timestamp string, body []byte) string {
	signatures := make([]string, len(keys))
	for i, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}
