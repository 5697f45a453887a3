-- In:  parted, any table with an integer column part.
-- Out: $folder/part=<n>/, the rows of each part. Row groups are small, since every part buffers one.
COPY parted TO $folder (FORMAT parquet, PARTITION_BY (part), ROW_GROUP_SIZE 16384);
