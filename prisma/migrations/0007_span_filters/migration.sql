CREATE TABLE "SpanFilter" (
    "last" INTEGER NOT NULL PRIMARY KEY,
    "first" BIGINT NOT NULL,
    "bits" BLOB NOT NULL
);
