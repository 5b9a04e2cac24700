-- The 25 sequences whose shape varies least, as RMS deviation in Å (--set length=5, min_n=5)
SELECT sequence, n, sqrt(3 * list_avg(list_transform([*COLUMNS('^std_')], lambda s: s * s))) AS spread
FROM cnd
WHERE length = coalesce(getvariable('length')::INTEGER, 5)
    AND n >= coalesce(getvariable('min_n')::INTEGER, 5)
ORDER BY spread ASC, sequence
LIMIT 25
