-- The reference by resolution, in bins of 0.25 Å; the last holds all from 5 Å up
SELECT least(floor(resolution * 4) / 4, 5) AS resolution_from, count(*) AS entries
FROM entries
WHERE resolution > 0
GROUP BY ALL
ORDER BY ALL
