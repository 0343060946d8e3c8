-- +goose Up
-- An import could store a creation time outside the years that JSON can hold, and one such link broke its workspace's
-- lists and exports. The constraint stops a process of an earlier release from storing another.
UPDATE links SET created_at = least(greatest(created_at, '0001-01-02 00:00:00+00'), '9999-12-31 23:59:59+00')
WHERE created_at < '0001-01-01 00:00:00+00' OR created_at >= '10000-01-01 00:00:00+00';

ALTER TABLE links ADD CONSTRAINT links_created_at_encodable
    CHECK (created_at >= '0001-01-01 00:00:00+00' AND created_at < '10000-01-01 00:00:00+00') NOT VALID;
