CREATE TABLE {schema}.SpanFilter{suffix} (
    last bigint NOT NULL PRIMARY KEY,
    first bigint NOT NULL,
    bits bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);
