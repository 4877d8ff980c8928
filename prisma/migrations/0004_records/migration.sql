CREATE TABLE "Record" (
    "kind" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "at" BIGINT NOT NULL,
    "json" TEXT NOT NULL,
    PRIMARY KEY ("kind", "id")
);
CREATE INDEX "Record_kind_at_idx" ON "Record"("kind", "at");

CREATE INDEX "x_Block_imported" ON "Block"("lastEnd", "firstStart", "receivedAt") WHERE "receivedAt" <= 0;
