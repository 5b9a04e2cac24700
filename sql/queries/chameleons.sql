-- Sequences that are all helix in one entry and all strand in another (run `assign`; --set length=5)
WITH wanted AS (SELECT coalesce(getvariable('length')::INTEGER, 5) AS size),
stretches AS (
    SELECT DISTINCT c.entry_id, x.code = 'E' AS is_strand, substr(c.sequence, start, size) AS sequence
    FROM elements x JOIN chains c USING (chain_id), wanted,
        unnest(range(x.first_position, x.last_position - size + 2)) starts(start)
    WHERE x.code IN ('H', 'G', 'I', 'E')
        AND (x.method, x.settings) = (SELECT mode((method, settings)) FROM chain_assignments WHERE chain_id > 0)
)
SELECT sequence,
    count(*) FILTER (NOT is_strand) AS helix_entries, count(*) FILTER (is_strand) AS strand_entries,
    min(name) FILTER (NOT is_strand) AS helix_example, min(name) FILTER (is_strand) AS strand_example
FROM stretches JOIN entries USING (entry_id)
WHERE 'X' NOT IN sequence
GROUP BY sequence
HAVING helix_entries > 0 AND strand_entries > 0 AND count(DISTINCT entry_id) > 1
ORDER BY least(helix_entries, strand_entries) DESC, sequence
