DROP TABLE {schema}.Key;
