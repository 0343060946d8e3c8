-- +goose Up

-- The installation's id and the key of the visitor ids are derived from a secret that the first release already made.
-- A backup of that release therefore gets the same ones each time it is restored.
INSERT INTO secrets (name, value)
VALUES ('visitor', sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())))
ON CONFLICT (name) DO NOTHING;
INSERT INTO secrets (name, value)
SELECT 'visitor-id', sha256(value || 'visitor-id') FROM secrets WHERE name = 'visitor';

-- Every installation numbers its workspaces from 1. Clicks and the ClickHouse database carry this id, so
-- that those of another installation are not taken for this one's.
CREATE TABLE identity (
    single     boolean PRIMARY KEY DEFAULT true CHECK (single),
    id         bigint NOT NULL, -- 32 bits, never 0
    created_at timestamptz      -- null if the first release made this database
);
INSERT INTO identity (id, created_at)
SELECT greatest(1, ('x' || encode(sha256(value || 'identity'), 'hex'))::bit(32)::bigint),
       CASE WHEN NOT EXISTS (SELECT FROM workspaces) THEN now() END
FROM secrets WHERE name = 'visitor';

-- The time of the batch's oldest click. The statistics' as_of stays before it until the batch is finished.
ALTER TABLE click_batches ADD oldest_click timestamptz;

-- The number of clicks in all batches so far, and in each unfinished one.
ALTER TABLE last_batch ADD clicks bigint NOT NULL DEFAULT 0;
ALTER TABLE click_batches ADD clicks integer NOT NULL DEFAULT 0;

-- How that number compares with the rows in ClickHouse; internal/platform/clickhouse/tally.go explains the columns.
CREATE TABLE click_tally (
    single   boolean PRIMARY KEY DEFAULT true CHECK (single),
    epoch    text NOT NULL,
    baseline bigint NOT NULL,
    missing  bigint NOT NULL
);
INSERT INTO click_tally (epoch, baseline, missing) VALUES ('', 0, 0);

-- The time of the oldest click in a message. trim_webhook_log fills it in, so that it reads most messages only once.
ALTER TABLE webhook_deliveries ADD oldest_click timestamptz;

-- Returns the time of a click, or of a conversion's click. Items are matched as text, because Postgres cannot decode
-- JSON that holds a NUL, which a visitor can put in a query.
CREATE FUNCTION click_time(item json) RETURNS timestamptz LANGUAGE sql STABLE
RETURN substring(item::text FROM '"(?:time|clicked_at)":"([^"]+)"')::timestamptz;

-- Takes the clicks from before a time, and their conversions, out of the queued and logged messages. A workspace or
-- link of 0 stands for all.
-- +goose StatementBegin
CREATE FUNCTION trim_webhook_log(workspace bigint, link bigint, before timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    erased text := CASE link WHEN 0 THEN '' ELSE format('"link_id":"%s"', link) END;
    hooks bigint[] := ARRAY(SELECT id FROM webhooks WHERE workspace IN (0, workspace_id));
BEGIN
    UPDATE webhook_deliveries SET oldest_click = (
        SELECT coalesce(min(click_time(item)), 'infinity') FROM json_array_elements(data::json) item)
    WHERE webhook_id = ANY (hooks) AND oldest_click IS NULL AND event IN ('clicks.recorded', 'conversions.recorded');

    UPDATE webhook_deliveries SET (data, oldest_click) = (
        SELECT coalesce(json_agg(item), '[]')::text, coalesce(min(click_time(item)), 'infinity')
        FROM json_array_elements(data::json) item
        WHERE strpos(item::text, erased) = 0 OR click_time(item) >= before)
    WHERE webhook_id = ANY (hooks) AND oldest_click < before AND strpos(data, erased) > 0;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION erase_from_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM trim_webhook_log(NEW.workspace_id, NEW.link_id, NEW.requested_at);
    RETURN NULL;
END $$;
-- +goose StatementEnd
