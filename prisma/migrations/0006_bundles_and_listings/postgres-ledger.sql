-- A ledger is never migrated in place, because a new one is filled from the journal. So these tables are empty.
DROP TABLE {schema}.Trace{suffix};
DROP TABLE {schema}.Operation{suffix};

CREATE TABLE {schema}.Trace{suffix} (
    bundle bigint NOT NULL PRIMARY KEY,
    contents bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.Operation{suffix} (
    bundle bigint NOT NULL PRIMARY KEY,
    contents bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.Listing{suffix} (
    list bigint NOT NULL,
    slot bigint NOT NULL,
    firstStart bigint NOT NULL,
    lastStart bigint NOT NULL,
    lastEventAt bigint NOT NULL,
    outcomes bigint NOT NULL,
    signs bigint NOT NULL,
    attempts bigint NOT NULL,
    cost float8 NOT NULL,
    work float8 NOT NULL,
    waste float8 NOT NULL,
    entries bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition}),
    PRIMARY KEY (list, slot)
);

CREATE TABLE {schema}.Watch{suffix} (
    row bigint NOT NULL PRIMARY KEY,
    expiresAt bigint,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);
CREATE INDEX Watch_expiresAt_row_idx{suffix} ON {schema}.Watch{suffix}(expiresAt, row);
