-- The best models of the targets that these scores belong to
SELECT score_id, saved_at, target, rank, file, model, residues, rank_score, reason,
    COLUMNS('^(logodds|csf|coverage)')
FROM scores
SEMI JOIN (FROM scores WHERE score_id IN getvariable('ids')) USING (saved_at, target)
QUALIFY row_number() OVER (PARTITION BY saved_at, target ORDER BY rank, score_id) <= getvariable('most')
ORDER BY rank, score_id
