-- +goose Up

-- A link may take a megabyte, and its messages are queued under the lock that all writes share. So the copy of a large
-- link is stored once, for all of a workspace's webhooks, and their messages point to it.
CREATE TABLE webhook_payloads (
    id   uuid PRIMARY KEY,
    data text NOT NULL
);
-- Where this is set, data is empty. A sender of the first release fails such a message, and a later attempt sends it.
ALTER TABLE webhook_deliveries ADD payload_id uuid;
CREATE INDEX webhook_deliveries_by_payload ON webhook_deliveries (payload_id) WHERE payload_id IS NOT NULL;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION queue_link_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM webhooks) THEN
        WITH copies AS MATERIALIZED (
            SELECT l.id, l.workspace_id, gen_random_uuid() AS payload_id, json_build_object(
                'domain', l.domain, 'codes', l.codes, 'aliases', l.aliases, 'url', l.url, 'title', l.title,
                'tags', l.tags, 'archived', l.archived, 'options', l.options, 'protected', l.password_hash <> '',
                'imported_clicks', l.imported_clicks, 'created_by', l.created_by, 'version', l.version,
                'created_us', (extract(epoch FROM l.created_at) * 1e6)::bigint,
                'updated_us', (extract(epoch FROM l.updated_at) * 1e6)::bigint)::text AS data
            FROM changed l
            WHERE EXISTS (
                SELECT FROM webhooks w WHERE w.workspace_id = l.workspace_id AND w.enabled AND TG_ARGV[0] = ANY (w.events))
        ), large AS (
            INSERT INTO webhook_payloads SELECT payload_id, data FROM copies WHERE octet_length(data) > 4096 RETURNING id
        ), messages AS MATERIALIZED (
            SELECT c.id, c.workspace_id, large.id AS payload_id, CASE WHEN large.id IS NULL THEN data ELSE '' END AS data
            FROM copies c LEFT JOIN large ON large.id = c.payload_id
        )
        INSERT INTO webhook_deliveries (webhook_id, event, link_id, payload_id, data)
        SELECT w.id, TG_ARGV[0], m.id, m.payload_id, m.data FROM messages m JOIN webhooks w USING (workspace_id)
        WHERE w.enabled AND TG_ARGV[0] = ANY (w.events);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
