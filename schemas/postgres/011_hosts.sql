-- +goose Up

-- A domain that a workspace has asked for. It serves nothing and blocks nobody until DNS shows its token or the
-- operator approves it, and then it moves to the table domains.
CREATE TABLE domain_claims (
    workspace_id  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    host          text NOT NULL,
    token         text NOT NULL,
    root_url      text NOT NULL,
    not_found_url text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_id, host)
);
CREATE INDEX ON domains (workspace_id);

-- Every name that the main host has had. All of them serve its links.
CREATE TABLE main_hosts (
    host text PRIMARY KEY
);

-- Domains that had links and were removed. Even without a base URL, these names never stand for the main host.
CREATE TABLE removed_domains (
    host text PRIMARY KEY
);
INSERT INTO removed_domains
SELECT split_part(key, '/', 1) FROM codes WHERE key < '/' OR key >= '0' -- the keys of the main host start with a slash
EXCEPT SELECT host FROM domains;

-- While this is set, nobody can use the workspace, and its links answer 410.
ALTER TABLE workspaces ADD disabled_at timestamptz;

-- The protections that a lease's holder enforces: see feed.Level. Holders that do not set it are of the first release.
ALTER TABLE leases ADD level integer NOT NULL DEFAULT 1;
