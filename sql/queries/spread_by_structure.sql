-- Mean CND deviation in Å of 5-mers, by the secondary structure of their middle residue (run `assign`)
SELECT a.method, a.settings, a.state, count(*) AS windows,
    avg(std_minus2_x + std_minus2_y + std_minus2_z + std_plus2_x + std_plus2_y + std_plus2_z) / 6 AS mean_std
FROM residue_assignments a
JOIN observations o USING (chain_id, position)
JOIN cnd ON cnd.length = 5 AND cnd.sequence = substr(o.context, 4, 5)
GROUP BY ALL
ORDER BY ALL
