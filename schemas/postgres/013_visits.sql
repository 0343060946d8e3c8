-- +goose Up

-- Password forms that have just taken a place of a cap, so that posting one again takes no other. The key is a hash.
CREATE TABLE cap_forms (
    key        bytea PRIMARY KEY,
    posts      integer NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON cap_forms (expires_at);

-- Private networks from which a peer that is not trusted has sent X-Forwarded-For. The peer may be a visitor, so its
-- address is cut to /24 or /48.
CREATE TABLE untrusted_proxies (
    network cidr PRIMARY KEY,
    seen_at timestamptz NOT NULL
);
