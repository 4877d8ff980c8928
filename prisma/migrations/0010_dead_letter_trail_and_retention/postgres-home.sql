-- lib/store/dead-letters/upgrade.ts fills the new column and the new table.
ALTER TABLE {schema}.DeadLetter ADD COLUMN closedAt bigint;
DROP INDEX {schema}.DeadLetter_list_idx;
CREATE INDEX DeadLetter_list_idx ON {schema}.DeadLetter(open, deadAt, id, queue, cause, verdict, status, place);
CREATE INDEX DeadLetter_message_idx ON {schema}.DeadLetter(messageHash, deadAt, id);
CREATE INDEX x_DeadLetter_closed ON {schema}.DeadLetter(closedAt, id) WHERE closedAt IS NOT NULL;

CREATE INDEX AuditLink_audit_letter_idx ON {schema}.AuditLink(audit, letter);

CREATE TABLE {schema}.AuditKey (
    queue text NOT NULL,
    actor text NOT NULL,
    audit bigint NOT NULL,
    PRIMARY KEY (queue, actor, audit)
);
