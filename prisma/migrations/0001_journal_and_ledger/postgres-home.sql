CREATE TABLE {schema}.Refusal (
    second bigint NOT NULL,
    kind text NOT NULL,
    service text NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (second, kind, service)
);

CREATE TABLE {schema}.Resolution (
    id bigint NOT NULL PRIMARY KEY,
    identity text NOT NULL,
    environment text,
    scope text,
    operationId text NOT NULL,
    outcome text NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    note text NOT NULL
);
-- A B-tree takes no key over 2,700 bytes, and this column holds text of any length.
CREATE INDEX Resolution_operationId_idx ON {schema}.Resolution USING hash (operationId);

CREATE TABLE {schema}.Term (
    id bigint NOT NULL PRIMARY KEY,
    kind text NOT NULL,
    text text NOT NULL
);
-- A B-tree takes no key over 2,700 bytes, and this column holds text of any length.
CREATE INDEX Term_kind_text_key ON {schema}.Term USING hash (text);

CREATE TABLE {schema}.Setting (
    name text NOT NULL PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE {schema}.Key (
    slot bigint NOT NULL,
    row bigint NOT NULL,
    PRIMARY KEY (slot, row)
);
