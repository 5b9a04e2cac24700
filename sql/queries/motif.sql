-- Where a motif occurs (--set motif=GDSGG; a regular expression, so G....GK[ST] works too)
WITH wanted AS (
    SELECT upper(coalesce(getvariable('motif'), error('name the motif: --set motif=GDSGG'))) AS pattern
),
starts AS (
    SELECT chain_id, entry_id, chain, sequence, pattern, unnest(range(1, length + 1)) AS position
    FROM chains, wanted WHERE regexp_matches(sequence, pattern)
)
SELECT e.id, e.name, s.chain, r.number, r.icode,
    regexp_extract(substr(s.sequence, s.position, 100), '^(?:' || pattern || ')') AS found,
    s.chain_id, s.position
FROM starts s JOIN entries e USING (entry_id) JOIN residues r USING (chain_id, position)
WHERE found <> ''
ORDER BY e.name, s.chain_id, s.position
