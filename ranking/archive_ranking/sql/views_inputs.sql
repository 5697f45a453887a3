-- In:  bound lists, with an element per view file, or per Parquet file for $file_inputs.
-- Out: inputs, a row per view file. input_files, a row per Parquet file, with the view file it is from.
--      medians, still empty, for a row per viewed page.
CREATE TABLE inputs AS
SELECT
    generate_subscripts($groups::INTEGER[], 1) - 1 AS input,
    unnest($groups::INTEGER[]) AS input_group,
    unnest($first_days::DATE[]) AS first_day,
    unnest($last_days::DATE[]) AS last_day,
    unnest($lists_every_site::BOOLEAN[]) AS lists_every_site;

CREATE TABLE input_files AS
SELECT
    generate_subscripts($file_inputs::INTEGER[], 1) - 1 AS file_index,
    unnest($file_inputs::INTEGER[]) AS input;

CREATE TABLE medians (doc_id BIGINT, median DOUBLE);
