ALTER TABLE {schema}.Kept{suffix} ADD COLUMN startedAt bigint;
ALTER TABLE {schema}.Kept{suffix} ADD COLUMN bytes bigint;
ALTER TABLE {schema}.Kept{suffix} ADD COLUMN json text;
