-- An id wins over a file name.
SELECT entry_id, id FROM entries
WHERE lower($name) IN (lower(id), lower(name))
QUALIFY rank() OVER (ORDER BY lower(id) = lower($name) DESC) = 1
