-- The mean of the standard deviations of 5-mers, in Å
SELECT avg(std_minus2_x + std_minus2_y + std_minus2_z + std_plus2_x + std_plus2_y + std_plus2_z) / 6 AS mean
FROM cnd
WHERE length = 5
