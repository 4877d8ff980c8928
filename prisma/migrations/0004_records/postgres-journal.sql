CREATE INDEX x_Block_imported{suffix} ON {schema}.Block{suffix}(lastEnd, firstStart, receivedAt) WHERE receivedAt <= 0;
