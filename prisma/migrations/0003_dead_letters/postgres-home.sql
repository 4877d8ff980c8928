CREATE TABLE {schema}.DeadLetter (
    id bigint NOT NULL PRIMARY KEY,
    fingerprint text NOT NULL,
    open bigint NOT NULL,
    deadAt bigint NOT NULL,
    queue text NOT NULL,
    cause bigint NOT NULL,
    verdict text NOT NULL,
    status text NOT NULL,
    place text NOT NULL,
    owner text,
    messageId text,
    messageHash bigint NOT NULL,
    operation text,
    sent text,
    rest text NOT NULL
);
CREATE INDEX DeadLetter_fingerprint_idx ON {schema}.DeadLetter(fingerprint);
CREATE INDEX DeadLetter_list_idx ON {schema}.DeadLetter(open, deadAt, id, messageHash, queue, cause, verdict, status, place);
-- A B-tree takes no key over 2,700 bytes, and this column holds text of any length.
CREATE INDEX x_DeadLetter_operation ON {schema}.DeadLetter USING hash (operation);
CREATE INDEX x_DeadLetter_owner ON {schema}.DeadLetter(owner, open, deadAt, id, queue, cause, verdict, status) WHERE owner IS NOT NULL;
CREATE INDEX x_DeadLetter_sent ON {schema}.DeadLetter(messageId) WHERE sent IS NOT NULL;

CREATE TABLE {schema}.Content (
    letter bigint NOT NULL PRIMARY KEY,
    json text NOT NULL
);

CREATE TABLE {schema}.Custody (
    letter bigint NOT NULL PRIMARY KEY,
    sealed bytea NOT NULL
);

CREATE TABLE {schema}.Cause (
    id bigint NOT NULL PRIMARY KEY,
    json text NOT NULL
);

CREATE TABLE {schema}.DeadLetterCount (
    facet text NOT NULL,
    at bigint NOT NULL,
    queue text NOT NULL,
    status text NOT NULL,
    cause bigint NOT NULL,
    count bigint NOT NULL,
    PRIMARY KEY (facet, at, queue, status, cause)
);

CREATE TABLE {schema}.Audit (
    id bigint NOT NULL PRIMARY KEY,
    json text NOT NULL
);

CREATE TABLE {schema}.AuditLink (
    letter bigint NOT NULL,
    audit bigint NOT NULL,
    PRIMARY KEY (letter, audit)
);

CREATE TABLE {schema}.Source (
    name text NOT NULL PRIMARY KEY,
    json text NOT NULL
);

CREATE TABLE {schema}.Replay (
    id bigint NOT NULL PRIMARY KEY,
    json text NOT NULL
);

CREATE TABLE {schema}.ReplayItem (
    replay bigint NOT NULL,
    letter bigint NOT NULL,
    state text NOT NULL,
    verdict text NOT NULL,
    why text NOT NULL,
    PRIMARY KEY (replay, letter)
);
CREATE INDEX ReplayItem_replay_state_letter_why_idx ON {schema}.ReplayItem(replay, state, letter, why);
