-- A ledger is never migrated in place: a new one is filled from the journal. So these tables are empty.
DROP TABLE "Trace";
DROP TABLE "Operation";

CREATE TABLE "Trace" (
    "bundle" INTEGER NOT NULL PRIMARY KEY,
    "contents" BLOB NOT NULL
);

CREATE TABLE "Operation" (
    "bundle" INTEGER NOT NULL PRIMARY KEY,
    "contents" BLOB NOT NULL
);

CREATE TABLE "Listing" (
    "list" INTEGER NOT NULL,
    "slot" BIGINT NOT NULL,
    "firstStart" BIGINT NOT NULL,
    "lastStart" BIGINT NOT NULL,
    "lastEventAt" BIGINT NOT NULL,
    "outcomes" INTEGER NOT NULL,
    "signs" INTEGER NOT NULL,
    "attempts" INTEGER NOT NULL,
    "cost" REAL NOT NULL,
    "work" REAL NOT NULL,
    "waste" REAL NOT NULL,
    "entries" BLOB NOT NULL,
    PRIMARY KEY ("list", "slot")
);

CREATE TABLE "Watch" (
    "row" INTEGER NOT NULL PRIMARY KEY,
    "expiresAt" BIGINT
);
CREATE INDEX "Watch_expiresAt_row_idx" ON "Watch"("expiresAt", "row");
