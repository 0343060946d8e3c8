-- +goose Up
ALTER TABLE users
    ADD COLUMN last_workspace bigint REFERENCES workspaces ON DELETE SET NULL, -- where the next session starts
    ADD COLUMN disabled_at    timestamptz;

UPDATE users u SET last_workspace = (
    SELECT workspace_id FROM sessions WHERE user_id = u.id ORDER BY expires_at DESC LIMIT 1);
