-- One part of the observations, gathered once for all four lengths. A temporary table would keep
-- its memory until the transaction ends.
INSERT INTO cnd BY NAME
WITH gathered AS MATERIALIZED (
    SELECT context_key, reach, COLUMNS('^(minus|plus)')
    FROM observation_rows
    WHERE core IN (SELECT core FROM frequent_cores WHERE hash(core) % $parts = $part)
)
{aggregates}
