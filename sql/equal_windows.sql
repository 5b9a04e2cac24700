WITH candidates AS MATERIALIZED (
    SELECT chain_id, core, COLUMNS('^(minus|plus)2')::FLOAT
    FROM observation_rows
    WHERE {chains} AND core IN (SELECT core FROM probes)
)
SELECT probe_group, entry_id, count(DISTINCT probe)
FROM candidates o
JOIN probes p USING (core)
JOIN chains USING (chain_id)
WHERE greatest(
    abs(o.minus2_x - p.minus2_x), abs(o.minus2_y - p.minus2_y), abs(o.minus2_z - p.minus2_z),
    abs(o.plus2_x - p.plus2_x), abs(o.plus2_y - p.plus2_y), abs(o.plus2_z - p.plus2_z)
) <= $tolerance
GROUP BY ALL
