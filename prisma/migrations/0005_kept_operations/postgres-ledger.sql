CREATE TABLE {schema}.Kept{suffix} (
    hash bigint NOT NULL PRIMARY KEY,
    row bigint NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);
