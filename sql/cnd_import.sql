INSERT INTO cnd BY NAME
WITH placed AS (
    SELECT length, sequence, parts[7]::BIGINT AS n,
        list_reduce(
            list_transform(range(length), lambda i: (ascii(sequence[i + 1]) & 31)::BIGINT),
            lambda key, letter: key * 32 + letter
        ) AS key,
        CASE WHEN length < 9 THEN parts[1:6] ELSE parts[8:13] END AS minus2,
        CASE WHEN length < 9 THEN parts[8:13] ELSE parts[15:20] END AS plus2,
        CASE WHEN length >= 9 THEN parts[1:6] END AS minus4,
        CASE WHEN length >= 9 THEN parts[22:27] END AS plus4
    FROM published
    WHERE rowid IN (SELECT min(rowid) FROM published GROUP BY sequence)
)
SELECT length, sequence, n, key,
    COLUMNS('^\w+[24]$')[1] AS 'mean_\0_x', COLUMNS('^\w+[24]$')[4] AS 'std_\0_x',
    COLUMNS('^\w+[24]$')[2] AS 'mean_\0_y', COLUMNS('^\w+[24]$')[5] AS 'std_\0_y',
    COLUMNS('^\w+[24]$')[3] AS 'mean_\0_z', COLUMNS('^\w+[24]$')[6] AS 'std_\0_z'
FROM placed
ORDER BY key
