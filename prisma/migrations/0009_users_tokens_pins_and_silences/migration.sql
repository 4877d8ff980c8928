-- lib/store/sql/legacy-records.ts fills these tables from the JSON records of earlier formats.
CREATE TABLE "users" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "role" TEXT NOT NULL,
    "salt" TEXT NOT NULL,
    "password_hash" TEXT NOT NULL,
    "updated_at" REAL NOT NULL
);

CREATE TABLE "tokens" (
    "secret_hash" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "created_at" REAL NOT NULL
);

CREATE TABLE "pins" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "starts_at" REAL NOT NULL,
    "ends_at" REAL NOT NULL,
    "created_at" REAL NOT NULL,
    "actor" TEXT NOT NULL,
    "note" TEXT NOT NULL
);

CREATE TABLE "silences" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "rule" TEXT,
    "starts_at" REAL NOT NULL,
    "ends_at" REAL NOT NULL,
    "actor" TEXT NOT NULL,
    "note" TEXT NOT NULL,
    "ended_by" TEXT
);
CREATE INDEX "silences_ends_at_idx" ON "silences"("ends_at");
