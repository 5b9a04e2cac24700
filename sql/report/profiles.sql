-- Each residue's share of the ranking score, and its running mean along the chain
SELECT score_id, chain, position, number, icode, residue, ca_x, ca_y, ca_z,
    if(s.ranked_by = 'csf', r.csf, r.logodds) AS score,
    CASE WHEN score IS NOT NULL AND count(score) OVER nearby >= 3
        THEN avg(score) OVER nearby END AS running_mean
FROM residue_scores r JOIN scores s USING (score_id)
WHERE score_id IN getvariable('ids')
WINDOW nearby AS (
    PARTITION BY score_id, chain ORDER BY position
    ROWS BETWEEN getvariable('reach') PRECEDING AND getvariable('reach') FOLLOWING
)
ORDER BY score_id, r.rowid
