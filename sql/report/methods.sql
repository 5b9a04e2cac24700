-- The reference by experimental method: the eight most common
SELECT method, count(*) AS entries
FROM entries
GROUP BY ALL
ORDER BY entries DESC, method
LIMIT 8
