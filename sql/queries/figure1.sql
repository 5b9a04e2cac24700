-- The paper's figure 1: histogram of the standard deviations of 5-mers, in bins of 0.1 Å
SELECT floor(std * 10) / 10 AS std_from, count(*) AS coordinates
FROM (
    SELECT unnest([std_minus2_x, std_minus2_y, std_minus2_z, std_plus2_x, std_plus2_y, std_plus2_z]) AS std
    FROM cnd WHERE length = 5
)
GROUP BY std_from
ORDER BY std_from
