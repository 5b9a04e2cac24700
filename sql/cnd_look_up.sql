-- Through rowid, DuckDB reads the other columns only where a key is found.
SELECT key, n, COLUMNS('^(mean|std)_')
FROM cnd
WHERE rowid IN (SELECT rowid FROM cnd WHERE key IN (FROM wanted)) AND n >= $min_count
ORDER BY key
