-- One part of the observations whose middle 5-mer was touched. Every longer window that could have
-- changed holds such a 5-mer, so this serves all four lengths.
CREATE OR REPLACE TEMP TABLE gathered AS
SELECT context_key, reach, COLUMNS('^(minus|plus)')
FROM observation_rows
WHERE core IN (SELECT core FROM touched WHERE hash(core) % $parts = $part)
