CREATE TABLE {schema}.KeyPage{suffix} (
    slot bigint NOT NULL PRIMARY KEY,
    keys bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.KeyRun{suffix} (
    run bigint NOT NULL PRIMARY KEY,
    keys bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);
