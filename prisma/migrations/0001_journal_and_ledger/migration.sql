CREATE TABLE "Block" (
    "position" INTEGER NOT NULL PRIMARY KEY,
    "weight" INTEGER NOT NULL,
    "firstStart" BIGINT NOT NULL,
    "lastEnd" BIGINT NOT NULL,
    "receivedAt" BIGINT NOT NULL,
    "data" BLOB NOT NULL
);
CREATE INDEX "Block_lastEnd_firstStart_idx" ON "Block"("lastEnd", "firstStart");

CREATE TABLE "Refusal" (
    "second" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "service" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    PRIMARY KEY ("second", "kind", "service")
);

CREATE TABLE "Resolution" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "identity" TEXT NOT NULL,
    "environment" TEXT,
    "scope" TEXT,
    "operationId" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "at" BIGINT NOT NULL,
    "actor" TEXT NOT NULL,
    "note" TEXT NOT NULL
);
CREATE INDEX "Resolution_operationId_idx" ON "Resolution"("operationId");

CREATE TABLE "Term" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "kind" TEXT NOT NULL,
    "text" TEXT NOT NULL
);
CREATE UNIQUE INDEX "Term_kind_text_key" ON "Term"("kind", "text");

CREATE TABLE "Setting" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL
);

CREATE TABLE "Trace" (
    "row" INTEGER NOT NULL PRIMARY KEY,
    "facts" BLOB NOT NULL
);

CREATE TABLE "Operation" (
    "row" INTEGER NOT NULL PRIMARY KEY,
    "reach" INTEGER,
    "startedAt" BIGINT,
    "lastEventAt" BIGINT,
    "environment" INTEGER,
    "name" INTEGER,
    "class" INTEGER,
    "tenant" INTEGER,
    "policy" INTEGER,
    "outcome" INTEGER,
    "attempts" INTEGER,
    "signs" INTEGER,
    "cost" REAL,
    "work" BIGINT,
    "waste" BIGINT,
    "tiebreak" BIGINT,
    "expiresAt" BIGINT,
    "account" BLOB,
    "dossier" BLOB NOT NULL
);
CREATE INDEX "Operation_reach_startedAt_lastEventAt_idx" ON "Operation"("reach", "startedAt", "lastEventAt");
CREATE INDEX "Operation_name_reach_startedAt_idx" ON "Operation"("name", "reach", "startedAt");
CREATE INDEX "Operation_attempts_startedAt_idx" ON "Operation"("attempts", "startedAt");
CREATE INDEX "x_Operation_environment" ON "Operation"("environment", "reach", "startedAt") WHERE "environment" IS NOT NULL;
CREATE INDEX "x_Operation_class" ON "Operation"("class", "reach", "startedAt") WHERE "class" IS NOT NULL;
CREATE INDEX "x_Operation_tenant" ON "Operation"("tenant", "reach", "startedAt") WHERE "tenant" IS NOT NULL;
CREATE INDEX "x_Operation_policy" ON "Operation"("policy", "reach", "startedAt") WHERE "policy" IS NOT NULL;
CREATE INDEX "x_Operation_signs" ON "Operation"("reach", "startedAt", "signs") WHERE "signs" > 0;
CREATE INDEX "x_Operation_outcome" ON "Operation"("outcome", "reach", "startedAt") WHERE "outcome" > 0;
CREATE INDEX "x_Operation_expiresAt" ON "Operation"("expiresAt") WHERE "expiresAt" IS NOT NULL;

CREATE TABLE "Key" (
    "slot" BIGINT NOT NULL,
    "row" INTEGER NOT NULL,
    PRIMARY KEY ("slot", "row")
) WITHOUT ROWID;

CREATE TABLE "KeyFilter" (
    "epoch" INTEGER NOT NULL PRIMARY KEY,
    "bits" BLOB NOT NULL
);

CREATE TABLE "Cell" (
    "width" INTEGER NOT NULL,
    "bucket" BIGINT NOT NULL,
    "term" INTEGER NOT NULL,
    "totals" BLOB NOT NULL,
    "flow" BLOB NOT NULL,
    "times" BLOB NOT NULL,
    "layers" BLOB NOT NULL,
    "layerFlow" BLOB NOT NULL,
    "places" BLOB NOT NULL,
    "traits" BLOB NOT NULL,
    "services" BLOB NOT NULL,
    "members" BLOB NOT NULL,
    "spreads" BLOB NOT NULL,
    PRIMARY KEY ("width", "bucket", "term")
);
CREATE INDEX "Cell_term_width_bucket_idx" ON "Cell"("term", "width", "bucket");

CREATE TABLE "Notice" (
    "row" INTEGER NOT NULL PRIMARY KEY,
    "partition" INTEGER NOT NULL,
    "dossiers" BLOB NOT NULL,
    "letters" TEXT NOT NULL
);

CREATE TABLE "Arrival" (
    "minute" INTEGER NOT NULL,
    "service" TEXT NOT NULL,
    "received" INTEGER NOT NULL,
    "resent" INTEGER NOT NULL,
    "late" INTEGER NOT NULL,
    PRIMARY KEY ("minute", "service")
);
