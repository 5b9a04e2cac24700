-- The assigned structures, newest first, and the reference's own last
SELECT a.file, a.model, a.method, a.settings, min(e.title) AS title,
    count(*) AS chains, sum(a.residues) AS size,
    weighted_avg(a.helix, a.residues) AS helix, weighted_avg(a.strand, a.residues) AS strand,
    sum(a.null_bits - a.bits) AS bits_saved, weighted_avg(r.confidence, a.residues) AS confidence,
    list(a.assignment_id ORDER BY a.assignment_id) AS assignment_ids,
    list(a.residues ORDER BY a.assignment_id) AS chain_sizes,
    count(*) OVER () AS structures
FROM chain_assignments a LEFT JOIN chains c USING (chain_id) LEFT JOIN entries e USING (entry_id)
LEFT JOIN (
    SELECT assignment_id, avg(confidence) AS confidence FROM residue_assignments GROUP BY ALL
) r USING (assignment_id)
GROUP BY a.saved_at, a.file, a.model, a.digest, a.method, a.settings
ORDER BY count(e.entry_id) > 0, a.saved_at DESC, min(a.assignment_id)
LIMIT getvariable('most')
