-- One part of the observations to aggregate again. It serves all four lengths.
CREATE OR REPLACE TEMP TABLE gathered AS
SELECT context_key, reach, COLUMNS('^(minus|plus)')
FROM observation_rows
WHERE core IN (SELECT core FROM frequent_cores WHERE hash(core) % $parts = $part)
