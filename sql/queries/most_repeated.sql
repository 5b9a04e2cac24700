-- The ten most repeated sequences of each length
SELECT length, sequence, n
FROM cnd
QUALIFY row_number() OVER (PARTITION BY length ORDER BY n DESC, sequence) <= 10
ORDER BY length, n DESC, sequence
