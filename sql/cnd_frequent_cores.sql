-- A window is seen no more often than the 5-mer in its middle.
CREATE TEMP TABLE frequent_cores AS
SELECT core, count(*) AS n FROM observation_rows
WHERE {cores}
GROUP BY core HAVING n >= $min_count
