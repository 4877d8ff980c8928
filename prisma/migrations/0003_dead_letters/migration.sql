CREATE TABLE "DeadLetter" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "fingerprint" TEXT NOT NULL,
    "open" INTEGER NOT NULL,
    "deadAt" BIGINT NOT NULL,
    "queue" TEXT NOT NULL,
    "cause" BIGINT NOT NULL,
    "verdict" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "owner" TEXT,
    "messageId" TEXT,
    "messageHash" INTEGER NOT NULL,
    "operation" TEXT,
    "sent" TEXT,
    "rest" TEXT NOT NULL
);
CREATE INDEX "DeadLetter_fingerprint_idx" ON "DeadLetter"("fingerprint");
CREATE INDEX "DeadLetter_list_idx" ON "DeadLetter"("open", "deadAt", "id", "messageHash", "queue", "cause", "verdict", "status", "place");
CREATE INDEX "x_DeadLetter_operation" ON "DeadLetter"("operation") WHERE "operation" IS NOT NULL;
CREATE INDEX "x_DeadLetter_owner" ON "DeadLetter"("owner", "open", "deadAt", "id", "queue", "cause", "verdict", "status") WHERE "owner" IS NOT NULL;
CREATE INDEX "x_DeadLetter_sent" ON "DeadLetter"("messageId") WHERE "sent" IS NOT NULL;

CREATE TABLE "Content" (
    "letter" INTEGER NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL
);

CREATE TABLE "Custody" (
    "letter" INTEGER NOT NULL PRIMARY KEY,
    "sealed" BLOB NOT NULL
);

CREATE TABLE "Cause" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL
);

CREATE TABLE "DeadLetterCount" (
    "facet" TEXT NOT NULL,
    "at" BIGINT NOT NULL,
    "queue" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "cause" BIGINT NOT NULL,
    "count" INTEGER NOT NULL,
    PRIMARY KEY ("facet", "at", "queue", "status", "cause")
) WITHOUT ROWID;

CREATE TABLE "Audit" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL
);

CREATE TABLE "AuditLink" (
    "letter" INTEGER NOT NULL,
    "audit" INTEGER NOT NULL,
    PRIMARY KEY ("letter", "audit")
) WITHOUT ROWID;

CREATE TABLE "Source" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL
);

CREATE TABLE "Replay" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL
);

CREATE TABLE "ReplayItem" (
    "replay" INTEGER NOT NULL,
    "letter" INTEGER NOT NULL,
    "state" TEXT NOT NULL,
    "verdict" TEXT NOT NULL,
    "why" TEXT NOT NULL,
    PRIMARY KEY ("replay", "letter")
) WITHOUT ROWID;
CREATE INDEX "ReplayItem_replay_state_letter_why_idx" ON "ReplayItem"("replay", "state", "letter", "why");
