-- The scored targets, newest first. Ranks hold within one target and saved_at
SELECT target, saved_at, count(*) AS models,
    first(file ORDER BY rank, score_id) AS best_file,
    first(model ORDER BY rank, score_id) AS best_model,
    min(rank_score) AS best_score, min(rank_score, 2)[2] - best_score AS lead,
    avg(coverage_5) AS coverage_5, min(ranked_by) AS ranked_by, min(left_out) AS left_out,
    min(score_id) AS first_id
FROM scores
GROUP BY saved_at, target
ORDER BY saved_at DESC, target
LIMIT getvariable('most')
