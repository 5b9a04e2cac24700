SELECT DISTINCT grouping_id, entry_id
FROM observation_rows
JOIN wanted ON wanted.key = {key}
JOIN chains USING (chain_id)
