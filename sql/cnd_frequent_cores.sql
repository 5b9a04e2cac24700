-- Every window that could have changed has a touched 5-mer in its middle, and is seen no more
-- often than that 5-mer.
CREATE TEMP TABLE frequent_cores AS
SELECT core, count(*) AS n FROM observation_rows
WHERE core IN (FROM touched)
GROUP BY core HAVING n >= $min_count
