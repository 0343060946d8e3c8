-- +goose Up
ALTER TABLE users
    ADD COLUMN last_workspace bigint REFERENCES workspaces ON DELETE SET NULL, -- where the next session starts
    ADD COLUMN disabled_at    timestamptz;

UPDATE users u SET last_workspace = (
    SELECT workspace_id FROM sessions WHERE user_id = u.id ORDER BY expires_at DESC LIMIT 1);

-- Set when the deletion of a workspace begins. It cannot be enabled again, since some of its data is gone.
ALTER TABLE workspaces ADD COLUMN deleting_since timestamptz;

-- Whether neither a workspace nor a user is disabled. Every look-up of a session, key, invitation or share asks this.
-- The user is null for something that no member made.
-- +goose StatementBegin
CREATE FUNCTION has_access(workspace bigint, maker bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM workspaces WHERE id = workspace AND disabled_at IS NULL AND deleting_since IS NULL)
        AND NOT EXISTS (SELECT FROM users WHERE id = maker AND disabled_at IS NOT NULL)
$$;
-- +goose StatementEnd

ALTER TABLE webhooks
    ADD COLUMN failure text NOT NULL DEFAULT '', -- why the latest attempt failed; it counts while failing_since is set
    ADD COLUMN user_id bigint REFERENCES users ON DELETE SET NULL; -- who last chose its URL or enabled it

-- A time past the year 9999 cannot be written as JSON, and so broke the list of keys. The margin is for time zones.
UPDATE api_keys SET expires_at = '9999-12-30 00:00+00' WHERE expires_at > '9999-12-30 00:00+00';
