-- The OPUS-CSF paper's table 3: sequences seen at least 5 times, and all sequences, by length
SELECT length, count(*) FILTER (n >= 5) AS num_above5, count(*) AS num_all,
    num_above5 / num_all AS ratio
FROM sequence_repeats
GROUP BY length
ORDER BY length
