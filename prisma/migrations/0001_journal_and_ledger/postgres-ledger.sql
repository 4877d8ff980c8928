CREATE TABLE {schema}.Setting{suffix} (
    name text NOT NULL PRIMARY KEY,
    value text NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.Trace{suffix} (
    row bigint NOT NULL PRIMARY KEY,
    facts bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.Operation{suffix} (
    row bigint NOT NULL PRIMARY KEY,
    reach bigint,
    startedAt bigint,
    lastEventAt bigint,
    environment bigint,
    name bigint,
    class bigint,
    tenant bigint,
    policy bigint,
    outcome bigint,
    attempts bigint,
    signs bigint,
    cost float8,
    work bigint,
    waste bigint,
    tiebreak bigint,
    expiresAt bigint,
    account bytea,
    dossier bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);
CREATE INDEX Operation_reach_startedAt_lastEventAt_idx{suffix} ON {schema}.Operation{suffix}(reach, startedAt, lastEventAt);
CREATE INDEX Operation_name_reach_startedAt_idx{suffix} ON {schema}.Operation{suffix}(name, reach, startedAt);
CREATE INDEX Operation_attempts_startedAt_idx{suffix} ON {schema}.Operation{suffix}(attempts, startedAt);
CREATE INDEX x_Operation_environment{suffix} ON {schema}.Operation{suffix}(environment, reach, startedAt) WHERE environment IS NOT NULL;
CREATE INDEX x_Operation_class{suffix} ON {schema}.Operation{suffix}(class, reach, startedAt) WHERE class IS NOT NULL;
CREATE INDEX x_Operation_tenant{suffix} ON {schema}.Operation{suffix}(tenant, reach, startedAt) WHERE tenant IS NOT NULL;
CREATE INDEX x_Operation_policy{suffix} ON {schema}.Operation{suffix}(policy, reach, startedAt) WHERE policy IS NOT NULL;
CREATE INDEX x_Operation_signs{suffix} ON {schema}.Operation{suffix}(reach, startedAt, signs) WHERE signs > 0;
CREATE INDEX x_Operation_outcome{suffix} ON {schema}.Operation{suffix}(outcome, reach, startedAt) WHERE outcome > 0;
CREATE INDEX x_Operation_expiresAt{suffix} ON {schema}.Operation{suffix}(expiresAt) WHERE expiresAt IS NOT NULL;

CREATE TABLE {schema}.KeyFilter{suffix} (
    epoch bigint NOT NULL PRIMARY KEY,
    bits bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.Cell{suffix} (
    width bigint NOT NULL,
    bucket bigint NOT NULL,
    term bigint NOT NULL,
    totals bytea NOT NULL,
    flow bytea NOT NULL,
    times bytea NOT NULL,
    layers bytea NOT NULL,
    layerFlow bytea NOT NULL,
    places bytea NOT NULL,
    traits bytea NOT NULL,
    services bytea NOT NULL,
    members bytea NOT NULL,
    spreads bytea NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition}),
    PRIMARY KEY (width, bucket, term)
);
CREATE INDEX Cell_term_width_bucket_idx{suffix} ON {schema}.Cell{suffix}(term, width, bucket);

CREATE TABLE {schema}.Notice{suffix} (
    row bigint NOT NULL PRIMARY KEY,
    partition bigint NOT NULL,
    dossiers bytea NOT NULL,
    letters text NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition})
);

CREATE TABLE {schema}.Arrival{suffix} (
    minute bigint NOT NULL,
    service text NOT NULL,
    received bigint NOT NULL,
    resent bigint NOT NULL,
    late bigint NOT NULL,
    part integer NOT NULL DEFAULT {partition} CHECK (part = {partition}),
    PRIMARY KEY (minute, service)
);
