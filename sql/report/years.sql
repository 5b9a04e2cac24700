-- The reference by year of deposition
SELECT year(deposited) AS year, count(*) AS entries
FROM entries
WHERE isfinite(deposited)
GROUP BY ALL
ORDER BY ALL
