-- lib/store/dead-letters/upgrade.ts fills the new column and the new table.
ALTER TABLE "DeadLetter" ADD COLUMN "closedAt" BIGINT;
DROP INDEX "DeadLetter_list_idx";
CREATE INDEX "DeadLetter_list_idx" ON "DeadLetter"("open", "deadAt", "id", "queue", "cause", "verdict", "status", "place");
CREATE INDEX "DeadLetter_message_idx" ON "DeadLetter"("messageHash", "deadAt", "id");
CREATE INDEX "x_DeadLetter_closed" ON "DeadLetter"("closedAt", "id") WHERE "closedAt" IS NOT NULL;

CREATE INDEX "AuditLink_audit_letter_idx" ON "AuditLink"("audit", "letter");

CREATE TABLE "AuditKey" (
    "queue" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "audit" INTEGER NOT NULL,
    PRIMARY KEY ("queue", "actor", "audit")
) WITHOUT ROWID;
