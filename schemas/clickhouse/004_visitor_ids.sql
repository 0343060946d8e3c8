-- The views again, with a visitor id that differs from workspace to workspace. The id is SipHash-2-4 of the workspace
-- and the stored hash, eight little-endian bytes each. internal/query/stats computes the same id for the API.
--
-- A BI login must learn neither the key nor a stored hash, and two things keep them from it:
-- - The key is joined. A scalar subquery would become a constant, which EXPLAIN prints.
-- - Each view clears the settings by which a reader could apply conditions of its own to the tables beneath.

CREATE OR REPLACE VIEW bi_links (
    workspace_id UInt64 COMMENT 'The workspace of the link',
    link_id UInt64 COMMENT 'The id of the link, which a rename does not change',
    domain LowCardinality(String) COMMENT 'The domain of the link; empty for the main host',
    code String COMMENT 'The code that the link is shown with now',
    url String COMMENT 'The destination of the link now',
    title String COMMENT 'The title of the link now',
    tags Array(String) COMMENT 'The tags of the link now',
    archived Bool COMMENT 'Whether lists leave the link out',
    imported_clicks UInt64 COMMENT 'The total that another shortener had counted; in no other view',
    created_at DateTime64(3, 'UTC') COMMENT 'When the link was created'
) SQL SECURITY DEFINER AS SELECT
    workspace AS workspace_id, id AS link_id, domain, code, url, title, tags, archived, imported_clicks, created_at
FROM links FINAL WHERE NOT deleted
SETTINGS additional_table_filters = {}, parallel_replicas_custom_key = ''
COMMENT 'One row for each link that exists';

CREATE OR REPLACE VIEW bi_requests (
    click_id String COMMENT 'Identifies the click within its workspace',
    time DateTime64(3, 'UTC') COMMENT 'When the link was followed',
    workspace_id UInt64 COMMENT 'The workspace of the link',
    link_id UInt64 COMMENT 'The id of the link, which a rename does not change',
    domain LowCardinality(String) COMMENT 'The domain of the link; empty for the main host',
    code String COMMENT 'The code that the link is shown with now',
    url String COMMENT 'The destination of the link now',
    title String COMMENT 'The title of the link now',
    tags Array(String) COMMENT 'The tags of the link now',
    visited_code String COMMENT 'The code that the visitor used',
    visitor UInt64 COMMENT 'A keyed hash of address, user agent and workspace; count distinct values for visitors',
    country LowCardinality(String) COMMENT 'ISO 3166-1 alpha-2 code, such as DE; empty if unknown',
    region LowCardinality(String) COMMENT 'State or province; empty without a database of cities',
    city LowCardinality(String) COMMENT 'Empty without a database of cities',
    device LowCardinality(String) COMMENT 'desktop, mobile, tablet, tv or other',
    browser LowCardinality(String) COMMENT 'The browser or app; for a well-known bot, its name',
    os LowCardinality(String) COMMENT 'Operating system, such as iOS or Windows',
    language LowCardinality(String) COMMENT 'The language that the browser prefers, such as de',
    referrer LowCardinality(String) COMMENT 'Host of the referring page, without www; empty if none was sent',
    channel LowCardinality(String) COMMENT 'search, social, email, direct or other',
    utm_source LowCardinality(String) COMMENT 'The utm_source in force for the visit',
    utm_medium LowCardinality(String) COMMENT 'The utm_medium in force for the visit',
    utm_campaign LowCardinality(String) COMMENT 'The utm_campaign in force for the visit',
    utm_term String COMMENT 'The utm_term in force for the visit',
    utm_content String COMMENT 'The utm_content in force for the visit',
    trigger LowCardinality(String) COMMENT 'qr for the scan of a QR code, otherwise link',
    variant LowCardinality(String) COMMENT 'The rule or A/B variant served; empty for the plain destination',
    bot LowCardinality(String) COMMENT 'crawler, preview, script, head or prefetch; empty for a person'
) SQL SECURITY DEFINER AS SELECT
    concat(toString(batch), '_', toString(position)) AS click_id, time, c.workspace AS workspace_id,
    c.link AS link_id, l.domain AS domain, if(l.code = '', c.code, l.code) AS code, l.url AS url, l.title AS title,
    l.tags AS tags, c.code AS visited_code,
    sipHash64Keyed((k0, k1), concat(reinterpretAsFixedString(c.workspace), reinterpretAsFixedString(c.visitor)))
        AS visitor,
    country, region, city, device, browser, os, language, referrer,
    channel, utm_source, utm_medium, utm_campaign, utm_term, utm_content, trigger, variant, bot
FROM clicks AS c
LEFT JOIN (SELECT id, domain, code, url, title, tags FROM links FINAL) AS l ON l.id = c.link
CROSS JOIN visitor_key
SETTINGS additional_table_filters = {}, parallel_replicas_custom_key = ''
COMMENT 'One row for each redirect, to a person or a bot';

CREATE OR REPLACE VIEW bi_clicks (
    click_id String COMMENT 'Identifies the click within its workspace',
    time DateTime64(3, 'UTC') COMMENT 'When the link was followed',
    workspace_id UInt64 COMMENT 'The workspace of the link',
    link_id UInt64 COMMENT 'The id of the link, which a rename does not change',
    domain LowCardinality(String) COMMENT 'The domain of the link; empty for the main host',
    code String COMMENT 'The code that the link is shown with now',
    url String COMMENT 'The destination of the link now',
    title String COMMENT 'The title of the link now',
    tags Array(String) COMMENT 'The tags of the link now',
    visited_code String COMMENT 'The code that the visitor used',
    visitor UInt64 COMMENT 'A keyed hash of address, user agent and workspace; count distinct values for visitors',
    country LowCardinality(String) COMMENT 'ISO 3166-1 alpha-2 code, such as DE; empty if unknown',
    region LowCardinality(String) COMMENT 'State or province; empty without a database of cities',
    city LowCardinality(String) COMMENT 'Empty without a database of cities',
    device LowCardinality(String) COMMENT 'desktop, mobile, tablet, tv or other',
    browser LowCardinality(String) COMMENT 'The browser or app; for a well-known bot, its name',
    os LowCardinality(String) COMMENT 'Operating system, such as iOS or Windows',
    language LowCardinality(String) COMMENT 'The language that the browser prefers, such as de',
    referrer LowCardinality(String) COMMENT 'Host of the referring page, without www; empty if none was sent',
    channel LowCardinality(String) COMMENT 'search, social, email, direct or other',
    utm_source LowCardinality(String) COMMENT 'The utm_source in force for the visit',
    utm_medium LowCardinality(String) COMMENT 'The utm_medium in force for the visit',
    utm_campaign LowCardinality(String) COMMENT 'The utm_campaign in force for the visit',
    utm_term String COMMENT 'The utm_term in force for the visit',
    utm_content String COMMENT 'The utm_content in force for the visit',
    trigger LowCardinality(String) COMMENT 'qr for the scan of a QR code, otherwise link',
    variant LowCardinality(String) COMMENT 'The rule or A/B variant served; empty for the plain destination'
) SQL SECURITY DEFINER AS SELECT
    click_id, time, workspace_id, link_id, domain, code, url, title, tags, visited_code, visitor, country, region,
    city, device, browser, os, language, referrer, channel, utm_source, utm_medium, utm_campaign, utm_term,
    utm_content, trigger, variant
FROM bi_requests WHERE bot = ''
SETTINGS additional_table_filters = {}, parallel_replicas_custom_key = ''
COMMENT 'One row for each click by a person';

CREATE OR REPLACE VIEW bi_conversions (
    conversion_id UInt64 COMMENT 'Identifies the conversion',
    event LowCardinality(String) COMMENT 'What happened, such as signup or sale',
    external_id String COMMENT 'Your own reference, such as an order number',
    amount Decimal(18, 4) COMMENT 'Revenue in the currency; 0 if there was none',
    currency LowCardinality(String) COMMENT 'ISO 4217 code; empty without an amount',
    converted_at DateTime64(3, 'UTC') COMMENT 'When the conversion was reported',
    click_id String COMMENT 'Identifies the click within its workspace',
    time DateTime64(3, 'UTC') COMMENT 'When the click happened; statistics count the conversion at this time',
    workspace_id UInt64 COMMENT 'The workspace of the link',
    link_id UInt64 COMMENT 'The id of the link, which a rename does not change',
    domain LowCardinality(String) COMMENT 'The domain of the link; empty for the main host',
    code String COMMENT 'The code that the link is shown with now',
    url String COMMENT 'The destination of the link now',
    title String COMMENT 'The title of the link now',
    tags Array(String) COMMENT 'The tags of the link now',
    visitor UInt64 COMMENT 'A keyed hash of address, user agent and workspace; count distinct values for visitors',
    country LowCardinality(String) COMMENT 'ISO 3166-1 alpha-2 code, such as DE; empty if unknown',
    region LowCardinality(String) COMMENT 'State or province; empty without a database of cities',
    city LowCardinality(String) COMMENT 'Empty without a database of cities',
    device LowCardinality(String) COMMENT 'desktop, mobile, tablet, tv or other',
    browser LowCardinality(String) COMMENT 'The browser or app; for a well-known bot, its name',
    os LowCardinality(String) COMMENT 'Operating system, such as iOS or Windows',
    language LowCardinality(String) COMMENT 'The language that the browser prefers, such as de',
    referrer LowCardinality(String) COMMENT 'Host of the referring page, without www; empty if none was sent',
    channel LowCardinality(String) COMMENT 'search, social, email, direct or other',
    utm_source LowCardinality(String) COMMENT 'The utm_source in force for the visit',
    utm_medium LowCardinality(String) COMMENT 'The utm_medium in force for the visit',
    utm_campaign LowCardinality(String) COMMENT 'The utm_campaign in force for the visit',
    utm_term String COMMENT 'The utm_term in force for the visit',
    utm_content String COMMENT 'The utm_content in force for the visit',
    trigger LowCardinality(String) COMMENT 'qr for the scan of a QR code, otherwise link',
    variant LowCardinality(String) COMMENT 'The rule or A/B variant served; empty for the plain destination'
) SQL SECURITY DEFINER AS SELECT
    c.id AS conversion_id, event, external_id, amount, currency, converted_at,
    concat(toString(batch), '_', toString(position)) AS click_id, time, c.workspace AS workspace_id,
    c.link AS link_id, l.domain AS domain, if(l.code = '', c.code, l.code) AS code, l.url AS url, l.title AS title,
    l.tags AS tags,
    sipHash64Keyed((k0, k1), concat(reinterpretAsFixedString(c.workspace), reinterpretAsFixedString(c.visitor)))
        AS visitor,
    country, region, city, device, browser, os, language, referrer, channel, utm_source,
    utm_medium, utm_campaign, utm_term, utm_content, trigger, variant
FROM conversions AS c FINAL
LEFT JOIN (SELECT id, domain, code, url, title, tags FROM links FINAL) AS l ON l.id = c.link
CROSS JOIN visitor_key
SETTINGS additional_table_filters = {}, parallel_replicas_custom_key = ''
COMMENT 'One row for each conversion, with the dimensions of its click';
