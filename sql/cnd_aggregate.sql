-- Sums of decimals are exact, so the result does not depend on the order of the rows or threads.
-- Counting first spares the 24 sums for the many sequences that are too rare to keep.
WITH windows AS NOT MATERIALIZED (
    SELECT {key} AS key, COLUMNS('{coordinates}') FROM gathered WHERE reach >= {length} // 2
),
frequent AS (SELECT key FROM windows GROUP BY key HAVING count(*) >= $min_count)
SELECT {length} AS length, key, spell(key) AS sequence, count(*) AS n,
    sum(COLUMNS('{coordinates}'))::DOUBLE / count(*) AS 'mean_\0',
    sqrt((
        count(*) * sum(COLUMNS('{coordinates}') * COLUMNS('{coordinates}'))
        - sum(COLUMNS('{coordinates}')) * sum(COLUMNS('{coordinates}'))
    )::DOUBLE) / count(*) AS 'std_\0'
FROM windows SEMI JOIN frequent USING (key)
GROUP BY key
ORDER BY key
