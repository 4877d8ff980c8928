CREATE TABLE {schema}.Record (
    kind text NOT NULL,
    id text NOT NULL,
    at bigint NOT NULL,
    json text NOT NULL,
    PRIMARY KEY (kind, id)
);
CREATE INDEX Record_kind_at_idx ON {schema}.Record(kind, at);
