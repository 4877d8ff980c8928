ALTER TABLE {schema}.Block{suffix} ADD COLUMN dense bytea;
