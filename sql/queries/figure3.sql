-- The paper's figure 3: how many 5-mers of the CND repeat how often
SELECT n AS repeats, count(*) AS sequences
FROM cnd WHERE length = 5
GROUP BY n
ORDER BY n
