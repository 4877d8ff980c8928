CREATE TABLE {schema}.Block{suffix} (
    position bigint NOT NULL PRIMARY KEY,
    weight bigint NOT NULL,
    firstStart bigint NOT NULL,
    lastEnd bigint NOT NULL,
    receivedAt bigint NOT NULL,
    data bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);
CREATE INDEX Block_lastEnd_firstStart_idx{suffix} ON {schema}.Block{suffix}(lastEnd, firstStart);
-- No two blocks can follow the same block, even if the append of a lost coordinator reaches a shard late.
CREATE UNIQUE INDEX ON {schema}.Block{suffix} ((position - weight));
