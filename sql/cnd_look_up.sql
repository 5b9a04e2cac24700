SELECT key, n, COLUMNS('^(mean|std)_')
FROM cnd
WHERE key IN (FROM wanted) AND n >= $min_count
ORDER BY key
