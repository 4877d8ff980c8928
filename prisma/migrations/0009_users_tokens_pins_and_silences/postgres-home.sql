-- lib/store/sql/legacy-records.ts fills these tables from the JSON records of earlier formats.
CREATE TABLE {schema}.users (
    name text NOT NULL PRIMARY KEY,
    role text NOT NULL,
    salt text NOT NULL,
    password_hash text NOT NULL,
    updated_at float8 NOT NULL
);

CREATE TABLE {schema}.tokens (
    secret_hash text NOT NULL PRIMARY KEY,
    name text NOT NULL,
    role text NOT NULL,
    created_at float8 NOT NULL
);

CREATE TABLE {schema}.pins (
    id text NOT NULL PRIMARY KEY,
    starts_at float8 NOT NULL,
    ends_at float8 NOT NULL,
    created_at float8 NOT NULL,
    actor text NOT NULL,
    note text NOT NULL
);

CREATE TABLE {schema}.silences (
    id text NOT NULL PRIMARY KEY,
    rule text,
    starts_at float8 NOT NULL,
    ends_at float8 NOT NULL,
    actor text NOT NULL,
    note text NOT NULL,
    ended_by text
);
CREATE INDEX silences_ends_at_idx ON {schema}.silences(ends_at);
